"""Programs, and the check of their schedules."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from . import _native, commands
from ._calls import MAX_MEMORY, TIMEOUT, Json, Limits, limits, loads, options_of, split_limits, text_of
from .c import Path
from .errors import BatchError, InputError, UndecidedError
from .relation import Relation
from .result import Result
from .verdict import Verdict, Verdicts

Matrix = Sequence[Sequence[int]]

# A schedule as the native module takes it: isl's text, the position of one of the problem's own, JSON, or rows.
Encoded = str | int | tuple[str] | tuple[Sequence[Matrix], Sequence[int], Sequence[int]]

MAX_THREADS = 256


@dataclass(frozen=True)
class Rows:
    """A schedule as rows of integers, with no text to parse. Instances with equal times may run in any order.

    >>> Rows([[1, 0], [2, 1]], tiles=[32, 32])  # (t // 32, (2t + i) // 32, t, 2t + i)
    Rows(rows=[[1, 0], [2, 1]], tiles=[32, 32], parallel=())
    """

    rows: Matrix | Mapping[str, Matrix]
    """One matrix for all statements, or one for each by name. A row has a coefficient for each counter. A constant
    may follow, or a coefficient for each parameter and a constant."""
    tiles: Sequence[int] = ()
    """Tile sizes for the first rows. The tiles' numbers come before all rows in the time."""
    parallel: Sequence[int] = ()
    """The positions of the time that run in parallel, counted from 0 and from the first tile."""


class Program:
    """Statements with their accesses and their order, prepared for any number of schedules.

    `problem` is what `omega-cli check` reads, with `Nest`, `Program` or `Isl`; it needs no schedule. `assume` adds
    conditions on the parameters. The limits apply to each schedule. Threads may share a program, and it can be pickled.

    >>> program = Program.from_isl(
    ...     domain="[n] -> { S[t, i] : 0 <= t < n and 0 < i < n }",
    ...     reads="{ S[t, i] -> A[i - 1]; S[t, i] -> A[i + 1] }",
    ...     writes="{ S[t, i] -> A[i] }",
    ...     original="{ S[t, i] -> [t, i] }",
    ... )
    >>> program.check(Rows([[1, 0], [0, 1]], tiles=[8, 8])).legal
    False
    >>> program.check(Rows([[1, 0], [1, 1]], tiles=[8, 8]))
    <Verdict: legal>
    """

    def __init__(
        self,
        problem: Mapping[str, Any] | str,
        *,
        assume: str | Iterable[str] = (),
        timeout: float | None = TIMEOUT,
        max_steps: int | None = None,
        max_memory: int = MAX_MEMORY,
    ) -> None:
        self._text = text_of(problem)
        self._assume = (assume,) if isinstance(assume, str) else tuple(assume)
        self._limits = limits(timeout, max_steps, max_memory)
        self._prepared = _native.Program(self._text, list(self._assume), self._limits)
        self._statements = {name: tuple(counters) for name, counters in self._prepared.statements()}

    @classmethod
    def from_isl(
        cls,
        domain: object,
        reads: object,
        writes: object,
        original: object,
        *,
        context: object = None,
        reductions: Iterable[str] = (),
        **options: Any,
    ) -> "Program":
        """A program from a union set, two union maps, and its own order as a union map or a schedule tree.

        Each is an islpy object or its text. `context` is a set of the parameters. `reductions` names the statements
        whose updates may run in any order. Further options are those of `Program`.
        """
        parts = {"Domain": domain, "Reads": reads, "Writes": writes, "Original": original, "Context": context}
        texts = {key: str(part) for key, part in parts.items() if part is not None}
        return cls(
            {"Isl": texts, "Reductions": [reductions] if isinstance(reductions, str) else [*reductions]}, **options
        )

    @classmethod
    def from_c(cls, path: Path, **flags: Any) -> "list[Program]":
        """The program of each `#pragma scop` region of a C file. Flags are `define`, `include`, `assume` and the limits.

        A region that is no exact program is left out, with a warning that says why.
        """
        bounds, _ = split_limits(flags)
        lines = commands.run("extract", input="c", file=os.fspath(path), **flags).splitlines()
        return [cls(line, **options_of(bounds)) for line in lines]

    @property
    def params(self) -> tuple[str, ...]:
        """The names of the parameters, in the order that rows have them."""
        return tuple(self._prepared.params())

    @property
    def statements(self) -> dict[str, tuple[str, ...]]:
        """The counters of each statement."""
        return dict(self._statements)

    def check(self, schedule: object) -> Verdict:
        """Whether the schedule keeps every dependence. It is one of:

        - an isl map or schedule tree, as an islpy object or its text;
        - `Rows`, or just their matrix, or a dictionary with a matrix for each statement;
        - a schedule of the JSON format, such as `{"Steps": [{"Interchange": ["i", "j"]}]}`.
        """
        encoded = self._encode(schedule)
        return Verdict(self, encoded, self._prepared.rule(encoded, self._limits))

    def check_many(self, schedules: Iterable[object], *, threads: int | None = None) -> list[Verdict]:
        """The verdict on each schedule, from all cores and outside the interpreter's lock.

        If some are refused, the rest are still checked, and the `BatchError` holds all results.
        """
        if isinstance(schedules, str | Mapping):
            raise TypeError("expected a list of schedules; `check` takes one")
        if threads is not None and threads < 1:
            raise InputError("threads: expected one or more")
        results: list[Any] = []
        for schedule in schedules:
            try:
                results.append(self._encode(schedule))
            except InputError as error:
                results.append(error)
        places = [at for at, it in enumerate(results) if not isinstance(it, InputError)]
        count = min(threads or os.cpu_count() or 1, MAX_THREADS)
        for at, ruling in zip(places, self._prepared.rule_each([results[at] for at in places], count, self._limits)):
            results[at] = ruling if isinstance(ruling, InputError) else Verdict(self, results[at], ruling)
        if refused := [at for at, it in enumerate(results) if isinstance(it, InputError)]:
            more = f" (and {len(refused) - 1} more)" if len(refused) > 1 else ""
            failure = BatchError(f"schedules[{refused[0]}]: {results[refused[0]]}{more}")
            failure.results = results
            raise failure
        return results

    def _encode(self, schedule: object) -> Encoded:
        if isinstance(schedule, str):
            return schedule
        if isinstance(schedule, Rows):
            parallel = _frozen(schedule.parallel)
            if parallel and any(isinstance(it, bool) for it in parallel):
                raise InputError("Schedule: `parallel` lists positions, not Booleans")
            return self._matrices(schedule.rows), _frozen(schedule.tiles), parallel
        if isinstance(schedule, Mapping) and self._statements.keys().isdisjoint(schedule):
            return (_native.to_json(schedule),)
        if isinstance(schedule, list | tuple | Mapping) or hasattr(schedule, "tolist"):
            return self._matrices(schedule), (), ()
        if schedule is None:
            raise InputError("Schedule: it is None")
        if type(schedule).__name__ == "MultiUnionPwAff":
            return str(sys.modules["islpy"].UnionMap.from_multi_union_pw_aff(schedule))
        return str(schedule)

    def _matrices(self, rows: Any) -> Sequence[Matrix]:
        if not isinstance(rows, Mapping):
            return [_matrix(rows)] * len(self._statements)
        if rows.keys() != self._statements.keys():
            raise InputError(f"Schedule: expected rows for {list(self._statements)}, not for {list(rows)}")
        return [_matrix(rows[name]) for name in self._statements]

    def dependences(
        self, kind: Literal["flow", "anti", "output", "all"] = "all", *, basis: Literal["memory", "value"] = "memory"
    ) -> str:
        """Dependences as a union map in isl's notation, for `Relation` or `islpy.UnionMap`. A limit raises.

        By "memory" they are all pairs of accesses to an element. By "value" there are only flows, each from the write
        that the read sees.
        """
        kinds = ["flow"] if basis == "value" else ["flow", "anti", "output"]
        if kind not in ("all", *kinds):
            raise InputError(f"kind: expected one of {['all', *kinds]} by {basis}, not {kind!r}")
        result = self.deps(relations=basis)
        if "Flow" not in result or result["Flow"] is None:
            raise UndecidedError(result.reason)
        first, *rest = (str(result[it.title()]) for it in kinds if kind in ("all", it))
        union = Relation(first, **options_of(self._limits))
        for part in rest:
            union |= part
        return str(union) if rest else first

    def deps(self, **flags: Any) -> Result:
        """What `omega-cli deps` says: directions, distances, parallel loops and tileable bands."""
        more = flags.pop("assume", None) or ()
        assume = [*self._assume, *([more] if isinstance(more, str) else more)]
        return commands.deps(self._text, assume=assume, **options_of(self._limits) | flags)

    def to_dict(self) -> Json:
        """The problem that it was made from."""
        return loads(self._text)

    def __repr__(self) -> str:
        statements = "; ".join(f"{name}[{', '.join(counters)}]" for name, counters in self._statements.items())
        return f"<Program: [{', '.join(self.params)}] -> {{ {statements} }}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._text, self._assume, self._limits)


def _frozen(numbers: Any) -> tuple[int, ...]:
    if isinstance(numbers, Mapping | AbstractSet | str):
        raise InputError(f"Schedule: expected rows of integers, not a {type(numbers).__name__}")
    try:
        return tuple(numbers)
    except TypeError as error:
        raise InputError(f"Schedule: expected rows of integers: {error}") from None


def _matrix(rows: Any) -> Matrix:
    """A copy, since a search may change its lists while a verdict still needs them."""
    return tuple(map(_frozen, _frozen(rows)))


@lru_cache(maxsize=8)
def _unpickled(text: str, assume: tuple[str, ...], bounds: Limits) -> Program:
    """A pool sends the program with each task and each verdict, and a process should prepare it only once."""
    return Program(text, assume=assume, **options_of(bounds))


def check(problem: Mapping[str, Any] | str, **flags: Any) -> Verdict | Verdicts:
    """The verdict on a problem's `Schedule`, or those on its `Schedules`. The flags are those of `omega-cli check`.

    >>> nest = {"Lo": [0], "Hi": [9], "Accesses": [{"Array": "sum", "Write": True, "Index": []}]}
    >>> check({"Nest": nest, "Schedule": {"Sizes": [4], "Perm": [1, 0]}})
    <Verdict: illegal, output dependence on sum>
    """
    bounds, flags = split_limits(flags)
    program = Program(problem, assume=flags.pop("assume", ()), **options_of(bounds))
    count, is_list = program._prepared.own_schedules()
    if not is_list:
        return Verdict(program, 0, program._prepared.rule(0, bounds), flags)
    verdicts = []
    for at, ruling in enumerate(program._prepared.rule_each(list(range(count)), os.cpu_count() or 1, bounds)):
        if isinstance(ruling, InputError):
            raise InputError(f"Schedules[{at}]: {ruling}")
        verdicts.append(Verdict(program, at, ruling, flags))
    return Verdicts(verdicts)
