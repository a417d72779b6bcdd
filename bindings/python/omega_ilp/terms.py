"""Terms and formulas that Python has no operator for."""

from collections.abc import Iterable
from typing import SupportsIndex

from . import _native
from ._native import Formula, Term

Operand = Term | SupportsIndex


def sum_of(terms: Iterable[Operand]) -> Term:
    """The sum. Unlike `sum`, it takes linear time."""
    return _native.sum(terms)


def minimum(first: Operand, *rest: Operand) -> Term:
    """The least of some terms.

    >>> i, n = Solver().ints("i n")
    >>> minimum(i + 16, n)
    min(i + 16, n)
    """
    return _native.extreme((first, *rest), False)


def maximum(first: Operand, *rest: Operand) -> Term:
    """The greatest of some terms."""
    return _native.extreme((first, *rest), True)


def select(condition: Formula | bool, then: Operand, otherwise: Operand) -> Term:
    """`then` where the condition holds, and `otherwise` elsewhere."""
    return _native.select(condition, then, otherwise)


def all_of(formulas: Iterable[Formula | bool]) -> Formula:
    """The conjunction. Of nothing, it is true."""
    return _native.join(formulas, True)


def any_of(formulas: Iterable[Formula | bool]) -> Formula:
    """The disjunction. Of nothing, it is false."""
    return _native.join(formulas, False)


def exists(variables: Term | Iterable[Term], body: Formula | bool) -> Formula:
    """Holds where the body does for some values of the variables. Outside the body they keep their own meaning.

    >>> solver = Solver()
    >>> x, a, b = solver.ints("x a b")
    >>> solver.proves((x >= 8).implies(exists([a, b], (x == 3 * a + 5 * b) & (a >= 0) & (b >= 0))))
    True
    """
    return all_of([body])._bind([variables] if isinstance(variables, Term) else variables, False)


def forall(variables: Term | Iterable[Term], body: Formula | bool) -> Formula:
    """Holds where the body does for all values of the variables."""
    return all_of([body])._bind([variables] if isinstance(variables, Term) else variables, True)
