"""isl's sets and relations."""

import importlib
from dataclasses import dataclass
from typing import Any

from . import _native
from ._calls import MAX_MEMORY, TIMEOUT, Limits, limits
from .errors import UndecidedError


@dataclass(frozen=True)
class Point:
    """A point of a relation. It prints as its tuples, such as `S[3] -> A[4]`."""

    tuples: str
    params: dict[str, int]
    dimensions: dict[str, int]

    def __str__(self) -> str:
        return self.tuples


class Relation:
    """A union of sets and maps over symbolic parameters, which means what it means in isl.

    It is made from anything whose `str()` is in isl's notation, and so is the operand of each method. `|`, `&` and `-`
    combine relations; `==`, `<=` and `<` compare their points. A question that reaches a limit raises `UndecidedError`.

    >>> writes = Relation("[n] -> { S[i] -> A[2i] : 0 <= i < n }")
    >>> reads = Relation("[n] -> { S[i] -> A[2i - 6] : 0 <= i < n }")
    >>> writes.then(reads.inverse()).deltas()
    Relation('[n] -> { S[i] : i = 3 and n >= i + 1 }')
    """

    def __init__(
        self,
        text: object,
        *,
        timeout: float | None = TIMEOUT,
        max_steps: int | None = None,
        max_memory: int = MAX_MEMORY,
    ) -> None:
        self._points = _read(text)
        self._limits = limits(timeout, max_steps, max_memory)

    def _with(self, native: _native.Relation) -> "Relation":
        return _relation(native, self._limits)

    def _apply(self, name: str, other: object) -> "Relation":
        return self._with(self._points.apply(name, _read(other)))

    @property
    def params(self) -> list[str]:
        """The names of the parameters."""
        return self._points.params()

    def union(self, other: object) -> "Relation":
        """The points of either."""
        return self._apply("union", other)

    def intersection(self, other: object) -> "Relation":
        """The points of both."""
        return self._apply("intersection", other)

    def difference(self, other: object) -> "Relation":
        """The points that the other lacks."""
        return self._apply("difference", other)

    __or__ = union
    __and__ = intersection
    __sub__ = difference

    def then(self, other: object) -> "Relation":
        """This map, and then the other: isl's `apply_range`."""
        return self._apply("then", other)

    def restrict_domain(self, instances: object) -> "Relation":
        """The pairs that start in the set."""
        return self._apply("restrict_domain", instances)

    def precedes(self, other: object) -> "Relation":
        """From `x` to `y` where this map's value at `x` is lexicographically less than the other's at `y`."""
        return self._apply("precedes", other)

    def inverse(self) -> "Relation":
        """The same pairs, turned round."""
        return self._with(self._points.apply("inverse"))

    def domain(self) -> "Relation":
        """The set from which the pairs start."""
        return self._with(self._points.apply("domain"))

    def range(self) -> "Relation":
        """The set at which the pairs end."""
        return self._with(self._points.apply("range"))

    def deltas(self) -> "Relation":
        """The end less the start, of each pair within one space."""
        return self._with(self._points.apply("deltas"))

    def lexmin(self) -> "Relation":
        """The least point of a set, or the least end for each start of a map. Where none is least, it has none."""
        return self._with(self._points.apply("lexmin"))

    def lexmax(self) -> "Relation":
        """As `lexmin`, for the greatest."""
        return self._with(self._points.apply("lexmax"))

    def project(self, *names: str) -> "Relation":
        """Keeps the parameters and the dimensions of these names."""
        return self._with(self._points.project(list(names)))

    def simplified(self) -> "Relation":
        """The same points, without the operations that made them. Simplify a relation that is used many times."""
        return self._with(self._points.simplified(self._limits))

    def sample(self) -> Point | None:
        """A point for some values of the parameters, if there is one."""
        found = self._points.sample(self._limits)
        return None if found is None else Point(found[0], dict(found[1]), dict(found[2]))

    def is_empty(self) -> bool:
        """Whether it has no point, whatever the parameters."""
        return self.sample() is None

    def __le__(self, other: object) -> bool:
        return (self - other).is_empty()

    def __ge__(self, other: object) -> bool:
        return self._with(_read(other)) <= self

    def __lt__(self, other: object) -> bool:
        return self <= other and not self >= other

    def __gt__(self, other: object) -> bool:
        return self >= other and not self <= other

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Relation | str) or type(other).__module__.startswith("islpy")):
            return NotImplemented
        return self <= other and self >= other

    def __bool__(self) -> bool:
        return not self.is_empty()

    def to_islpy(self) -> Any:
        """The same as an `islpy.UnionMap` or `islpy.UnionSet`. One that was read from `{ }` becomes a map."""
        islpy = importlib.import_module("islpy")
        return (islpy.UnionMap if self._points.tuples() in (2, None) else islpy.UnionSet)(str(self))

    def __str__(self) -> str:
        return self._points.to_isl(self._limits)

    def __repr__(self) -> str:
        try:
            return f"Relation({str(self)!r})"
        except UndecidedError as error:
            return f"<Relation: {error}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _relation, (str(self), self._limits)


def _read(text: object) -> _native.Relation:
    if isinstance(text, _native.Relation):
        return text
    return text._points if isinstance(text, Relation) else _native.Relation(str(text))


def _relation(source: object, bounds: Limits) -> Relation:
    relation = Relation(source)
    relation._limits = bounds
    return relation
