"""Terms as polynomials and conditions as sets of conjuncts, so that equal meanings compare equal.

`2*(i + 1)*n >= 3` and `i*n + n >= 2` come out as the same number. What is not arithmetic, such as a quotient, is a
symbol, numbered on first sight. A condition is a node's number, or its negative for the negation. With numbers in the
place of the variables, everything folds to a constant, so this evaluates too.
"""

from collections.abc import Hashable, Iterable
from math import gcd

Polynomial = frozenset[tuple[tuple[int, ...], int]]  # pairs of a monomial's symbols and its coefficient
TRUE = 1


def total(parts: Iterable[tuple[tuple[int, ...], int]]) -> Polynomial:
    sums: dict[tuple[int, ...], int] = {}
    for monomial, a in parts:
        sums[monomial] = sums.get(monomial, 0) + a
    return frozenset(part for part in sums.items() if part[1])


def number(n: int) -> Polynomial:
    return total([((), n)])


def constant(p: Polynomial) -> int | None:
    return None if any(monomial for monomial, _ in p) else sum(a for _, a in p)


def plus(*terms: Polynomial) -> Polynomial:
    return total(part for term in terms for part in term)


def times(p: Polynomial, q: Polynomial) -> Polynomial:
    return total((tuple(sorted(x + y)), a * b) for x, a in p for y, b in q)


def negative(p: Polynomial) -> Polynomial:
    return times(p, number(-1))


def minus(p: Polynomial, q: Polynomial) -> Polynomial:
    return plus(p, negative(q))


class Forms:
    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {frozenset(): TRUE}
        self.parts: dict[int, frozenset[int]] = {TRUE: frozenset()}

    def name(self, key: Hashable) -> int:
        return self.numbers.setdefault(key, len(self.numbers) + 1)

    def symbol(self, *key: Hashable) -> Polynomial:
        return total([((self.name(key),), 1)])

    def variable(self, index: int) -> Polynomial:
        return self.symbol("variable", index)

    def quotient(self, p: Polynomial, q: Polynomial, euclid: bool = False) -> Polynomial:
        """Rounded down, or so that the remainder is not negative. It is 0 where the divisor is."""
        n, by = constant(p), constant(q)
        if by is None:
            return self.symbol("quotient", p, q, euclid)
        if by < 0:
            return negative(self.quotient(p, negative(q))) if euclid else self.quotient(negative(p), negative(q))
        if by <= 1:
            return times(p, q)
        return self.symbol("quotient", p, q, False) if n is None else number(n // by)

    def remainder(self, p: Polynomial, q: Polynomial, euclid: bool = False) -> Polynomial:
        return minus(p, times(q, self.quotient(p, q, euclid)))

    def greatest(self, options: Iterable[Polynomial]) -> Polynomial:
        kept = set(options)
        known = sorted(n for n in map(constant, kept) if n is not None)
        kept -= set(map(number, known[:-1]))
        return kept.pop() if len(kept) == 1 else self.symbol("max", frozenset(kept))

    def select(self, condition: int, then: Polynomial, otherwise: Polynomial) -> Polynomial:
        if condition < 0:
            return self.select(-condition, otherwise, then)
        gain = minus(then, otherwise)
        if condition == TRUE or not gain:
            return then
        unit = gcd(*(a for _, a in gain)) * (1 if max(gain)[1] > 0 else -1)
        step = self.symbol("where", condition, total((monomial, a // unit) for monomial, a in gain))
        return plus(otherwise, times(step, number(unit)))

    def at_least(self, p: Polynomial, q: Polynomial) -> int:
        margin = minus(p, q)
        if (n := constant(margin)) is not None:
            return TRUE if n >= 0 else -TRUE
        if max(margin)[1] < 0:
            return -self.at_least(q, plus(p, number(1)))
        divisor = gcd(*(a for monomial, a in margin if monomial))
        return self.name((">=", total((monomial, a // divisor) for monomial, a in margin)))

    def compare(self, relation: str, p: Polynomial, q: Polynomial) -> int:
        above, below = self.at_least(p, q), self.at_least(q, p)
        same = self.all([above, below])
        return {">=": above, "<": -above, "<=": below, ">": -below, "=": same, "!=": -same}[relation]

    def conjuncts(self, condition: int) -> frozenset[int]:
        return self.parts.get(condition, frozenset([condition]))

    def all(self, conditions: Iterable[int]) -> int:
        parts = frozenset(part for condition in conditions for part in self.conjuncts(condition))
        if -TRUE in parts or len(parts) == 1:
            return -TRUE if -TRUE in parts else min(parts)
        self.parts[self.name(parts)] = parts
        return self.name(parts)

    def any(self, conditions: Iterable[int]) -> int:
        return -self.all(-condition for condition in conditions)


class Lines(Forms):
    """The values far out along `start + t * direction`, as polynomials in t. Every condition folds to a constant."""

    def __init__(self, start: list[int], direction: list[int]) -> None:
        super().__init__()
        self.lines = [total([((), a), ((0,), b)]) for a, b in zip(start, direction, strict=True)]

    def variable(self, index: int) -> Polynomial:
        return self.lines[index]

    def at_least(self, p: Polynomial, q: Polynomial) -> int:
        return TRUE if max(minus(p, q), default=((), 0))[1] >= 0 else -TRUE

    def greatest(self, options: Iterable[Polynomial]) -> Polynomial:
        every = list(options)
        return next(p for p in every if all(self.at_least(p, q) == TRUE for q in every))

    def quotient(self, p: Polynomial, q: Polynomial, euclid: bool = False) -> Polynomial:
        by = constant(q)
        if by is None or by and any(a % by for monomial, a in p if monomial):
            raise ValueError("a quotient is no polynomial along the ray")
        start = super().quotient(frozenset(part for part in p if not part[0]), q, euclid)
        return plus(start, total((monomial, a // by) for monomial, a in p if monomial and by))
