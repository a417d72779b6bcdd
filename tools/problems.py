"""Reads a system in JSON, or an SMT-LIB script up to its first check, into normal forms. Quantifiers are refused."""

import re
from functools import reduce
from itertools import combinations, pairwise
from typing import Any

from normal import TRUE, Forms, Polynomial, constant, minus, negative, number, plus, times
from programs import COMPARISONS, Tree, parse

Value = Any  # a Polynomial, or the number of a condition
Expr = Any  # a token, or a list of such


def expression(tree: Tree, names: dict[str, Polynomial], forms: Forms) -> Value:
    if not isinstance(tree, tuple):
        return names[tree] if isinstance(tree, str) else number(tree)
    word, parts = tree[0], [expression(operand, names, forms) for operand in tree[1:]]
    match word, parts:
        case "ceil", [p, q] if (constant(q) or 0) > 0:
            return forms.quotient(plus(p, q, number(-1)), q)
        case "ceil", [p, q]:
            return negative(forms.quotient(negative(p), q))
        case "floor" | "ediv", [p, q]:
            return forms.quotient(p, q, word == "ediv")
        case "mod" | "emod", [p, q]:
            return forms.remainder(p, q, word == "emod")
        case "min", _:
            return negative(forms.greatest(map(negative, parts)))
        case "max", _:
            return forms.greatest(parts)
        case _, [p, q] if word in COMPARISONS:
            return forms.compare(word, p, q)
    return common(word, parts, forms)


def common(word: str, parts: list[Value], forms: Forms) -> Value:
    """The operators that both notations have."""
    match word:
        case "+":
            return plus(*parts)
        case "-":
            return minus(parts[0], plus(*parts[1:])) if parts[1:] else negative(parts[0])
        case "*":
            return reduce(times, parts)
        case "and" | "true":
            return forms.all(parts)
        case "or" | "false":
            return forms.any(parts)
        case "not":
            return -parts[0]
        case "=>" | "implies":
            return forms.any([-premise for premise in parts[:-1]] + parts[-1:])
    raise ValueError(f"`{word}` is not read")


def read_json(problem: dict, forms: Forms) -> tuple[int, Polynomial | None]:
    """The constraints, and the term whose least value is wanted."""
    names = {name: forms.variable(at) for at, name in enumerate(problem["Vars"])}
    parts = [expression(parse(text), names, forms) for text in problem.get("Constraints", [])]
    for key, relation in (("Eq", "="), ("Ge", ">=")):
        for row in problem.get(key, []):
            terms = (times(number(a), x) for a, x in zip(row, [*names.values(), number(1)], strict=True))
            parts.append(forms.compare(relation, plus(*terms), number(0)))
    text = problem.get("Minimize", problem.get("Maximize"))
    goal = None if text is None else expression(parse(str(text)), names, forms)
    return forms.all(parts), negative(goal) if goal and "Maximize" in problem else goal


def expressions(script: str) -> list[Expr]:
    stack: list[list[Expr]] = [[]]
    for token in re.findall(r''';.*|"(?:[^"]|"")*"|\|[^|]*\||[()]|[^\s()|";]+''', script):
        if token == "(":
            stack.append([])
        elif token == ")":
            stack[-2].append(stack.pop())
        elif not token.startswith(";"):
            stack[-1].append(token.strip("|"))
    return stack[0]


class Script:
    """Variables are numbered as they come: the declared ones, and one for each division by a term that may be 0."""

    def __init__(self, forms: Forms) -> None:
        self.forms = forms
        self.vars = 0
        self.names: dict[str, Value] = {}
        self.functions: dict[str, tuple[list[str], Expr]] = {}
        self.by_zero: dict[tuple[str, Polynomial, Polynomial], Polynomial] = {}
        self.asserted: list[int] = []

    def fresh(self) -> Polynomial:
        self.vars += 1
        return self.forms.variable(self.vars - 1)

    def read(self, text: str) -> int:
        levels = []
        for word, *rest in expressions(text):
            match word, rest:
                case ("declare-const" | "declare-fun"), [name, *_, sort]:
                    var = self.fresh()
                    self.names[name] = self.forms.at_least(var, number(1)) if sort == "Bool" else var
                case ("define-const", [name, _, body]) | ("define-fun", [name, [], _, body]):
                    self.names[name] = self.value(body, {})
                case "define-fun", [name, parameters, _, body]:
                    self.functions[name] = [parameter for parameter, _ in parameters], body
                case "assert", [term]:
                    self.asserted.append(self.value(term, {}))
                case "push", _:
                    state = self.vars, self.names.copy(), self.by_zero.copy(), self.asserted.copy()
                    levels += [state] * int(rest[0] if rest else 1)
                case "pop", _:
                    for _ in range(int(rest[0] if rest else 1)):
                        self.vars, names, by_zero, asserted = levels.pop()
                        self.names, self.by_zero, self.asserted = names.copy(), by_zero.copy(), asserted.copy()
                case ("check-sat", terms) | ("check-sat-assuming", [terms]):
                    self.asserted.extend([self.value(term, {}) for term in terms])
                    break
                case "exit", _:
                    break
                case _ if not word.startswith(("set-", "get-", "echo")) or ":global-declarations" in rest:
                    raise ValueError(f"`{word}` is not read")
        return self.forms.all(self.asserted)

    def value(self, expr: Expr, local: dict[str, Value]) -> Value:
        match expr:
            case str() if re.fullmatch(r"-?[0-9]+", expr):
                return number(int(expr))
            case str() if expr in local or expr in self.names:
                return local[expr] if expr in local else self.names[expr]
            case str():
                return common(expr, [], self.forms)
            case ["let", bindings, body]:
                return self.value(body, local | {name: self.value(term, local) for name, term in bindings})
            case ["!", term, *attributes]:
                value = self.value(term, local)
                self.names |= {name: value for key, name in pairwise(attributes) if key == ":named"}
                return value
            case [["_", "divisible", n], term]:
                return self.forms.at_least(number(0), self.forms.remainder(self.value(term, local), number(abs(int(n)))))
            case [str(word), *operands] if word not in ("exists", "forall"):
                parts = [self.value(operand, local) for operand in operands]
                if word not in self.functions:
                    return self.apply(word, parts)
                parameters, body = self.functions[word]
                return self.value(body, dict(zip(parameters, parts, strict=True)))
        raise ValueError(f"{expr[0]} is not read")

    def same(self, a: Value, b: Value) -> int:
        forms = self.forms
        return forms.all([forms.any([-a, b]), forms.any([-b, a])]) if isinstance(a, int) else forms.compare("=", a, b)

    def apply(self, word: str, parts: list[Value]) -> Value:
        forms = self.forms
        match word, parts:
            case "=", _:
                return forms.all(self.same(a, b) for a, b in pairwise(parts))
            case "distinct", [int(), _, _, *_]:
                return -TRUE
            case "distinct", _:
                return forms.all(-self.same(a, b) for a, b in combinations(parts, 2))
            case "xor", [only]:
                return only
            case "xor", _:
                pairs = [parts[at : at + 2] for at in range(0, len(parts), 2)]
                return self.apply(word, [-self.same(*pair) if pair[1:] else pair[0] for pair in pairs])
            case "ite", [condition, int(then), otherwise]:
                return forms.all([forms.any([-condition, then]), forms.any([condition, otherwise])])
            case "ite", _:
                return forms.select(*parts)
            case "abs", [p]:
                return forms.greatest([p, negative(p)])
            case ("div" | "mod"), _:
                return reduce(lambda p, q: self.divide(word, p, q), parts)
            case _ if word in COMPARISONS:
                return forms.all(forms.compare(word, a, b) for a, b in pairwise(parts))
        return common(word, parts, forms)

    def divide(self, word: str, p: Polynomial, q: Polynomial) -> Polynomial:
        forms, zero = self.forms, number(0)
        exact = forms.quotient(p, q, True) if word == "div" else forms.remainder(p, q, True)
        if constant(q):
            return exact
        if (word, p, q) not in self.by_zero:
            value = self.fresh()
            for (other_word, a, b), other in self.by_zero.items():
                clash = forms.all([self.same(q, zero), self.same(b, zero), self.same(p, a)])
                self.asserted.append(forms.any([-clash, self.same(value, other)]) if other_word == word else TRUE)
            self.by_zero[word, p, q] = value
        return forms.select(self.same(q, zero), self.by_zero[word, p, q], exact)
