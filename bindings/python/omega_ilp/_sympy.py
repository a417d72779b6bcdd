"""SymPy's expressions as terms and formulas.

SymPy divides exactly: `floor(i/4 + 1/2)` holds a sum of fractions. So each expression becomes a numerator and a
denominator, here `i + 2` and 4, and only `floor` and `ceiling` divide them.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy

from ._native import Formula, Term, Variables
from .errors import InputError
from .terms import all_of, any_of, maximum, minimum, select, sum_of

Fraction = tuple[Term, Term | int]

RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

FACTS: dict[str, Callable[[Term], Formula]] = {
    "positive": lambda it: it > 0,
    "negative": lambda it: it < 0,
    "zero": lambda it: it == 0,
    "even": lambda it: it % 2 == 0,
}


class Converter:
    def __init__(self, variables: Variables, symbols: dict[str, tuple[object, Formula]]) -> None:
        self._variables = variables
        self._symbols = symbols
        self._known: dict[Any, Fraction] = {}

    def convert(self, expression: Any) -> Term | Formula:
        if not isinstance(expression, sympy.Basic):
            raise TypeError(f"expected a SymPy expression, not {type(expression).__name__}")
        return self.integer(expression) if isinstance(expression, sympy.Expr) else self.formula(expression)

    def formula(self, node: Any) -> Formula:
        if node.is_Relational:
            if not isinstance(node.lhs, sympy.Expr):
                raise InputError(f"cannot convert `{node}`: it compares conditions")
            left, right, _ = self.over_constant(node.lhs, node.rhs)
            return all_of([RELATIONS[node.rel_op](left, right)])
        if node in (sympy.true, sympy.false):
            return all_of([bool(node)])
        connectives: dict[Any, Callable[[list[Formula]], Formula]] = {
            sympy.And: all_of,
            sympy.Or: any_of,
            sympy.Not: lambda it: ~it[0],
            sympy.Xor: lambda it: reduce(operator.xor, it),
            sympy.Implies: lambda it: it[0].implies(it[1]),
            sympy.Equivalent: lambda it: all_of(it[0] == other for other in it[1:]),
            sympy.ITE: lambda it: it[0] & it[1] | ~it[0] & it[2],
        }
        if node.func not in connectives:
            raise InputError(f"cannot convert `{node}` to a condition on integers")
        return connectives[node.func]([self.formula(part) for part in node.args])

    def integer(self, node: Any) -> Term:
        numerator, denominator = self.fraction(node)
        if isinstance(denominator, int) and denominator == 1:
            return numerator
        # `i/2` is an integer if `i` is even.
        if node.is_integer:
            return numerator // denominator
        raise InputError(f"`{node}` may not be an integer; put `floor` or `ceiling` around it")

    def over_constant(self, first: Any, second: Any) -> tuple[Term, Term, int]:
        """The numerators of two expressions over one positive constant."""
        (a, b), (c, d) = self.fraction(first), self.fraction(second)
        if not (isinstance(b, int) and isinstance(d, int)):
            raise InputError(f"`{first if isinstance(b, Term) else second}` divides by a symbol outside `floor`")
        common = math.lcm(b, d)
        return a * (common // b), c * (common // d), common

    def fraction(self, node: Any) -> Fraction:
        """A denominator that is an `int` is positive."""
        if node not in self._known:
            self._known[node] = self.arithmetic(node) or (self.function(node), 1)
        return self._known[node]

    def arithmetic(self, node: Any) -> Fraction | None:
        if node.is_Rational:
            return sum_of([node.p]), node.q
        if node.is_Add:
            return reduce(_added, map(self.fraction, node.args))
        if node.is_Mul:
            return reduce(lambda a, b: (a[0] * b[0], a[1] * b[1]), map(self.fraction, node.args))
        if node.is_Pow and node.exp.is_Integer:
            (above, below), times = self.fraction(node.base), abs(int(node.exp))
            above = above**times
            return (above, below**times) if node.exp >= 0 else (sum_of([below**times]), above)
        if node.func is sympy.Mod:
            dividend, divisor, common = self.over_constant(*node.args)
            return dividend % divisor, common
        return None

    def function(self, node: Any) -> Term:
        if node.is_Symbol:
            return self.symbol(node)
        if node.func in (sympy.floor, sympy.ceiling):
            above, below = self.fraction(node.args[0])
            return above // below if node.func is sympy.floor else -(-above // below)
        if node.func is sympy.Piecewise:
            *pieces, (last, rest) = node.args
            if rest != sympy.true:
                raise InputError(f"`{node}` needs a last piece whose condition is True")
            pairs = [(self.formula(condition), self.integer(value)) for value, condition in reversed(pieces)]
            return reduce(lambda otherwise, piece: select(piece[0], piece[1], otherwise), pairs, self.integer(last))
        functions: dict[Any, Callable[..., Term]] = {
            sympy.Min: minimum,
            sympy.Max: maximum,
            sympy.Abs: abs,
            sympy.sign: lambda it: maximum(-1, minimum(it, 1)),
        }
        if node.func not in functions:
            raise InputError(f"cannot convert `{node}`: {type(node).__name__} is not integer arithmetic")
        return functions[node.func](*map(self.integer, node.args))

    def symbol(self, node: Any) -> Term:
        name = f"{node.name}_{node.dummy_index}" if node.is_Dummy else node.name
        if node.is_integer is False:
            raise InputError(f"the symbol `{name}` is no integer")
        if node.is_prime or node.is_composite:
            raise InputError(f"the symbol `{name}` is assumed to be prime or composite, which cannot be stated")
        is_new, variable = self._variables.find(name) is None, self._variables.get(name)
        if name not in self._symbols:
            stated = ((fact(variable), getattr(node, f"is_{word}")) for word, fact in FACTS.items())
            facts = [fact if holds else ~fact for fact, holds in stated if holds is not None]
            # What a new variable assumes cannot contradict anything that was said before.
            if facts and not is_new:
                raise InputError(f"the symbol `{name}` has assumptions, but the solver already has such a variable")
            self._symbols[name] = node, all_of(facts)
        if self._symbols[name][0] != node:
            raise InputError(f"two symbols with different assumptions are called `{name}`")
        return variable


def _added(first: Fraction, second: Fraction) -> Fraction:
    (a, b), (c, d) = first, second
    if isinstance(b, int) and isinstance(d, int):
        common = math.lcm(b, d)
        return a * (common // b) + c * (common // d), common
    return (a + c, b) if b is d else (a * d + c * b, b * d)
