"""Inputs that are too large or too hard to answer, and ordinary ones of any size, for each reader."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

from product import Json


class Input(NamedTuple):
    command: str
    notation: str
    text: str
    flags: tuple[tuple[str, str], ...] = ()


def of_json(command: str, problem: Json, *flags: tuple[str, str]) -> Input:
    return Input(command, "json", json.dumps(problem, separators=(",", ":")), flags)


def names(count: int) -> list[str]:
    return [f"x{at}" for at in range(count)]


def constraints(count: int) -> Input:
    return of_json("solve", {"Vars": ["x"], "Constraints": ["x>0"] * count})


def chain(count: int, command: str = "solve", *flags: tuple[str, str]) -> Input:
    links = [f"x{at} < x{at + 1}" for at in range(count - 1)]
    return of_json(command, {"Vars": names(count), "Constraints": links}, *flags)


def choices(count: int, condition: str) -> Input:
    evens = " or ".join(f"x = {2 * at}" for at in range(count))
    return of_json("solve", {"Vars": ["x"], "Constraints": [evens, condition]})


def products(count: int) -> Input:
    links = [f"x{at} * x{at + 1} = x{at + 2} + {at}" for at in range(count)]
    return of_json("solve", {"Vars": names(count + 2), "Constraints": links})


def quantifiers(count: int) -> Input:
    prefix = "".join(f"{'exists' if at % 2 else 'forall'} (x{at} : " for at in range(count))
    body = " or ".join(f"{at + 2}x{at} + {at + 3}x{(at + 1) % count} = n" for at in range(count))
    return of_json("solve", {"Vars": ["n"], "Constraints": [prefix + body + ")" * count]})


def stepped(command: str, statements: int, steps: Iterable[Json]) -> Input:
    def statement(at: int) -> Json:
        place = {"Name": f"S{at}", "Iters": ["i", "j"], "Order": ["i", "j", str(at)]}
        return place | {"Domain": "0 <= i < N and 0 <= j < N", "Writes": [f"A{at}[i][j]"]}

    program = {"Params": ["N"], "Statements": [statement(at) for at in range(statements)]}
    return of_json(command, {"Program": program, "Schedule": {"Steps": list(steps)}})


def relation(pieces: int) -> Input:
    return Input("solve", "isl", "{ " + "; ".join(f"S[i] -> T[j] : j = 2i + {at}" for at in range(pieces)) + " }")


def tree(child: str, length: int = 8) -> Input:
    domain = f"{{ S[i] : 0 <= i < {length} }}"
    program = {"Domain": domain, "Reads": "{}", "Writes": "{ S[i] -> A[i] }", "Original": "{ S[i] -> [i] }"}
    return of_json("check", {"Isl": program, "Schedule": f'{{ domain: "{domain}", child: {child} }}'})


def filters(count: int) -> Input:
    each = ", ".join(f'{{ filter: "{{ S[i] : i = {at} }}" }}' for at in range(count))
    return tree(f"{{ sequence: [{each}] }}", count)


def aliases(depth: int) -> Input:
    each = "".join(f", &a{at + 1} [{', '.join([f'*a{at}'] * 9)}]" for at in range(depth))
    return tree(f'{{ sequence: [&a0 {{ filter: "{{ S[i] }}" }}{each}] }}')


def script(count: int) -> Input:
    return Input("solve", "smt2", "(declare-const x Int)\n" + "(assert (> x 0))\n" * count + "(check-sat)\n")


def loop(body: str, directive: str = "parallel for") -> str:
    return f"#pragma omp {directive}\nfor (int i = 0; i < n; i++) {body}\n"


def function(body: str, name: str = "f") -> str:
    return f"void {name}(int n, int *a) {{\n{body}}}\n"


def of_c(text: str) -> Input:
    return Input("check", "c", text)


def functions(count: int) -> Input:
    return of_c("".join(function(loop("a[i] += 1;"), f"f{at}") for at in range(count)))


def region(loops: int, directive: str) -> Input:
    each = "".join(loop(f"a[i + {at}] += 1;", directive) for at in range(loops))
    return of_c(function(f"#pragma omp parallel\n{{\n{each}}}\n"))


def calls(depth: int, width: int) -> Input:
    callers = "".join(function(f"f{at}(n, a); " * width, f"f{at + 1}") for at in range(depth))
    return of_c(function("a[n] = 0;", "f0") + callers + function(loop(f"f{depth}(i, a);")))


def kernel(body: str, before: str = "") -> Input:
    head = "tt.func public @k(%x: !tt.ptr<i32>) {\n%v0 = tt.get_program_id x : i32\n"
    return Input("race", "ttir", f"module {{\n{before}{head}{body}tt.return\n}}\n}}\n", (("grid", "1024"),))


def store(value: int) -> str:
    return f"%p{value} = tt.addptr %x, %v{value} : !tt.ptr<i32>, i32\ntt.store %p{value}, %v0 : !tt.ptr<i32>\n"


def operations(count: int, name: str, stores: bool = False) -> Input:
    each = (f"%v{at + 1} = arith.{name} %v{at}, %v0 : i32\n" + store(at) * stores for at in range(count))
    return kernel("".join(each) + store(count))


def kernel_calls(depth: int) -> Input:
    def callee(at: int) -> str:
        body = f"tt.call @f{at - 1}(%x) : (!tt.ptr<i32>) -> ()\n" * 2 * bool(at)
        return f"tt.func private @f{at}(%x: !tt.ptr<i32>) {{\n{body}tt.return\n}}\n"

    return kernel(f"tt.call @f{depth}(%x) : (!tt.ptr<i32>) -> ()\n", "".join(map(callee, range(depth + 1))))


DISTRIBUTE_AND_FUSE: list[Json] = [{"Distribute": "i"}, {"Fuse": ["i"]}]
TILE_AND_SKEW: list[Json] = [{"Tile": ["j"], "Sizes": [2]}, {"Skew": "j", "By": "i"}]

HOPELESS: dict[str, Callable[[], Input]] = {
    "16 million constraints": lambda: constraints(16_000_000),
    "2,000 statements; 1,000 steps distribute and fuse": lambda: stepped("check", 2000, DISTRIBUTE_AND_FUSE * 500),
    "The same under `disjuncts`": lambda: stepped("disjuncts", 2000, DISTRIBUTE_AND_FUSE * 500),
    "2,000 statements; 480 steps tile and skew": lambda: stepped("check", 2000, TILE_AND_SKEW * 240),
    "A chain of 20,000, projected": lambda: chain(20_000, "project", ("onto", "x0"), ("onto", "x19999")),
    "An odd number among 50,000 even ones": lambda: choices(50_000, "x mod 2 = 1"),
    "5,000 products": lambda: products(5000),
    "60 alternating quantifiers": lambda: quantifiers(60),
    "A relation of 200,000 pieces": lambda: relation(200_000),
    "A tree 100,000 deep": lambda: tree('{ mark: "m", child: ' * 100_000 + "{}" + " }" * 100_000),
    "A tree with 9^30 aliases": lambda: aliases(30),
    "A tree with 20,000 filters": lambda: filters(20_000),
    "SMT-LIB: 6 million assertions": lambda: script(6_000_000),
    "C: 25 nested `sizeof`": lambda: of_c(function(loop(f"a[i] = {'sizeof(char[' * 25}1{'])' * 25};"))),
    "C: a region of 3,000 `for nowait`": lambda: region(3000, "for nowait"),
    "C: a region of 500 `for nowait`": lambda: region(500, "for nowait"),
    "C: 30^40 calls": lambda: calls(40, 30),
    "C: recursion": lambda: of_c(function(loop("{ f(n - 1, a); f(n - 2, a + 1); }"))),
    "Triton: 999 stores": lambda: operations(998, "addi", stores=True),
    "Triton: 300,000 products": lambda: operations(300_000, "muli"),
    "Triton: 2^40 calls": lambda: kernel_calls(40),
    "Triton: 100,000 deep": lambda: kernel("%t = arith.constant true\n" + "scf.if %t {\n" * 100_000 + "}\n" * 100_000),
}

# Each has a size that is large for its kind.
ORDINARY: dict[str, tuple[Callable[[int], Input], int]] = {
    "JSON: constraints": (constraints, 20_000),
    "JSON: statements": (lambda count: stepped("check", count, TILE_AND_SKEW), 200),
    "isl: pieces of a relation": (relation, 2000),
    "isl: filters of a tree": (filters, 20),
    "SMT-LIB: assertions": (script, 20_000),
    "C: functions": (functions, 100),
    "C: loops in a region": (lambda count: region(count, "for"), 20),
    "C: calls in a loop": (lambda count: calls(1, count), 20),
    "Triton: operations": (lambda count: operations(count, "addi"), 2000),
}
