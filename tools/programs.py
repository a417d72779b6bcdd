"""Evaluates the expression notation and checks programs by plain evaluation, with no solver.

As in certificates.py, a check returns None when the witness holds, else a sentence that says what is wrong.
"""

import operator
import re
from collections.abc import Callable
from functools import cache

Tree = int | str | tuple  # a constant, a name, or (operator, operand, ...)
Values = dict[str, int]

TOKEN = re.compile(r"\d+|[A-Za-z_]\w*|<=|>=|==|=>|!=|&&|\|\||\S", re.ASCII)
SYNONYMS = {"==": "=", "&&": "and", "||": "or", "!": "not", "%": "mod"}
COMPARISONS = {
    "<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt,
}  # fmt: skip
OPERATORS: dict[str, Callable[..., int]] = COMPARISONS | {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "mod": lambda e, c: e % c if c else e,
    "floor": lambda e, c: e // c if c else 0, "ceil": lambda e, c: -(-e // c) if c else 0,
    "ediv": lambda e, c: e // abs(c) * (1 if c > 0 else -1) if c else 0, "emod": lambda e, c: e % abs(c) if c else e,
    "min": lambda *e: min(e), "max": lambda *e: max(e),
    "and": lambda *e: all(e), "or": lambda *e: any(e), "not": operator.not_, "=>": lambda a, b: b or not a,
    "true": lambda: True, "false": lambda: False,
}  # fmt: skip


class Parser:
    """Recursive descent, loosest operator first."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.rest = ["", *reversed([SYNONYMS.get(token, token) for token in TOKEN.findall(text)])]

    def take(self, *tokens: str) -> str | None:
        return self.rest.pop() if self.rest[-1] in tokens else None

    def need(self, token: str) -> None:
        if self.take(token) is None:
            raise ValueError(f"{self.text!r}: expected {token or 'the end'} before {self.rest[-1] or 'the end'}")

    def at_name(self) -> bool:
        return self.rest[-1].isidentifier() and self.rest[-1] not in OPERATORS

    def fold(self, operand: Callable[[], Tree], *operators: str) -> Tree:
        tree = operand()
        while found := self.take(*operators):
            tree = (found, tree, operand())
        return tree

    def condition(self) -> Tree:
        tree = self.fold(lambda: self.fold(self.comparison, "and"), "or")
        return ("=>", tree, self.condition()) if self.take("=>") else tree

    def comparison(self) -> Tree:
        if self.take("not"):
            return ("not", self.comparison())
        left, links = self.term(), []
        while found := self.take(*COMPARISONS):
            links.append((found, left, left := self.term()))
        return ("and", *links) if links else left

    def term(self) -> Tree:
        return self.fold(self.product, "+", "-")

    def product(self) -> Tree:
        return self.fold(self.factor, "*", "mod")

    def factor(self) -> Tree:
        if self.take("-"):
            return ("-", 0, self.factor())
        if self.at_name():
            return self.rest.pop()
        if self.rest[-1].isdigit():
            number = int(self.rest.pop())
            is_scaled = self.at_name() or self.rest[-1] in ("(", "floor", "ceil", "min", "max")
            return ("*", number, self.factor()) if is_scaled else number
        if found := self.take("true", "false"):
            return (found,)
        function = self.take("floor", "ceil", "min", "max", "ediv", "emod")
        self.need("(")
        if function in ("floor", "ceil"):
            operands = [self.product()]
            self.need("/")
            operands.append(self.factor())
        else:
            operands = [self.condition()]
            while function and self.take(","):
                operands.append(self.term())
        self.need(")")
        return (function, *operands) if function else operands[0]


@cache
def parse(text: str) -> Tree:
    parser = Parser(text)
    tree = parser.condition()
    parser.need("")
    return tree


def evaluate(tree: Tree, values: Values) -> int:
    if isinstance(tree, tuple):
        return OPERATORS[tree[0]](*[evaluate(operand, values) for operand in tree[1:]])
    return values[tree] if isinstance(tree, str) else tree


@cache
def parse_access(text: str) -> tuple[str, list[Tree]]:
    return text.partition("[")[0].strip(), [parse(subscript) for subscript in re.findall(r"\[(.*?)\]", text)]


def elements(statement: dict, role: str, values: Values) -> set[tuple[str, tuple[int, ...]]]:
    """The (array, subscripts) that one instance touches; role is Reads or Writes."""
    accesses = map(parse_access, statement.get(role, []))
    return {(array, tuple(evaluate(s, values) for s in subscripts)) for array, subscripts in accesses}


def key(orders: list[list[str]], position: int, values: Values) -> list[int]:
    padding = [0] * (max(map(len, orders)) - len(orders[position]))
    return [evaluate(parse(text), values) for text in orders[position]] + padding + [position]


def both_orders(program: dict, schedule: dict) -> tuple[list[list[str]], list[list[str]]]:
    statements = program["Statements"]
    return [s["Order"] for s in statements], [schedule["Order"][s["Name"]] for s in statements]


def breaks(schedule: dict, earlier: list[int], later: list[int]) -> bool:
    """Whether these new keys fail to keep two instances in order."""
    first = next((p for p, (a, b) in enumerate(zip(earlier, later)) if a != b), None)
    return later <= earlier or first in schedule.get("Parallel", [])


def check_program_witness(program: dict, schedule: dict, witness: dict) -> str | None:
    """The two instances must exist and conflict as stated, and the schedule must break them."""
    statements = program["Statements"]
    names = [s["Name"] for s in statements]
    params = {name: witness["Params"].get(name) for name in program.get("Params", [])}
    numbers = [*params.values(), *witness["SrcIter"], *witness["DstIter"], *witness["Element"]]
    if any(type(number) is not int for number in numbers):
        return "a parameter, iterator or subscript lacks an integer"
    if not evaluate(parse(program.get("Assume", "true")), params):
        return "the parameters break Assume"
    roles = {"flow": ("Writes", "Reads"), "anti": ("Reads", "Writes"), "output": ("Writes", "Writes")}
    if witness["Kind"] not in roles:
        return "Kind is unknown"
    ends = []
    for end, role in zip(("Src", "Dst"), roles[witness["Kind"]]):
        name, point = witness[end + "Stmt"], witness[end + "Iter"]
        if name not in names:
            return f"there is no statement {name}"
        statement = statements[names.index(name)]
        values = params | dict(zip(statement["Iters"], point))
        if len(point) != len(statement["Iters"]) or not evaluate(parse(statement.get("Domain", "true")), values):
            return f"{name}{point} is outside its domain"
        if (witness["Array"], tuple(witness["Element"])) not in elements(statement, role, values):
            return f"the element is not among the {role} of {name}{point}"
        ends.append([key(orders, names.index(name), values) for orders in both_orders(program, schedule)])
    (old_src, new_src), (old_dst, new_dst) = ends
    if not old_src < old_dst:
        return "the source does not run first"
    return None if breaks(schedule, new_src, new_dst) else "the schedule keeps the order"
