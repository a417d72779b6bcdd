"""OpenMP directives in C files."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._calls import call, loads
from .errors import decided
from .result import Result
from .verdict import all_legal

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Construct:
    """The verdict on one OpenMP construct. It is true if that is legal."""

    line: int
    directives: tuple[str, ...]
    legal: bool | None
    """`None` means undecided."""
    faults: tuple[str, ...]
    obstacles: tuple[str, ...]
    """What leaves it undecided."""
    assumptions: tuple[str, ...]
    """What a legal verdict rests on."""
    hints: tuple[str, ...]
    only_races: bool = False
    """Whether its result depends on the team, so that a legal verdict claims only that there is no race."""
    file: str | None = None
    """The header that it is in, if it is not in the file itself."""
    suppressed: str | None = None
    """The reason that a comment beside it gives for allowing it. `legal` is not changed by that."""

    def __bool__(self) -> bool:
        return decided(self.legal, "; ".join(self.obstacles))


class SourceReport(Result):
    """The verdicts on a C file. It prints as diagnostics, and is true if every construct is legal."""

    @property
    def constructs(self) -> list[Construct]:
        return [
            Construct(
                it["Line"],
                tuple(it["Directives"]),
                it["Legal"],
                tuple(fault["Message"] for fault in it.get("Faults", ())),
                tuple(it.get("Obstacles", ())),
                tuple(it.get("Assumptions", ())),
                tuple(it.get("Hints", ())),
                it.get("OnlyRaces", False),
                it.get("File"),
                it.get("Suppressed"),
            )
            for it in self["Results"]
        ]

    @property
    def legal(self) -> bool | None:
        """False if any construct is illegal, and else `None` if any is undecided."""
        return all_legal(it["Legal"] for it in self["Results"])

    @property
    def reason(self) -> str | None:
        return next((f"line {it['Line']}: {it['Reason']}" for it in self["Results"] if "Reason" in it), None)

    def __bool__(self) -> bool:
        return decided(self.legal, self.reason)

    def __repr__(self) -> str:
        return f"<SourceReport: {self['File']}, legal={self.legal}>"


def check_c(
    path: Path | None = None,
    *,
    source: str | None = None,
    define: Mapping[str, object] | Iterable[str] = (),
    include: Path | Iterable[Path] = (),
    compile_commands: Path | None = None,
    **flags: Any,
) -> SourceReport:
    """Checks the OpenMP directives of a file, or of `source`, which then stands at `path`.

    It runs `$CC -E`. Further flags are `assume`, `undefine`, `reassociate` and the limits.

    >>> report = check_c(source='''
    ... void scan(int n, double *a) {
    ... #pragma omp parallel for
    ...     for (int i = 1; i < n; i++) a[i] += a[i - 1];
    ... }''')
    >>> [(it.line, it.legal) for it in report.constructs]
    [(3, False)]
    """
    if isinstance(define, Mapping):
        define = [f"{name}={value}" for name, value in define.items()]
    flags |= {
        "input": "c",
        "format": "json",
        "diagnostics": True,
        "file": path and os.fspath(path),
        "define": define if isinstance(define, str) else list(define),
        "include": [os.fspath(it) for it in ([include] if isinstance(include, str | os.PathLike) else include)],
        "compile_commands": compile_commands and os.fspath(compile_commands),
    }
    text, diagnostics, _ = call("check", [] if source is None else [source], flags)
    data = loads(text)
    return SourceReport(data, diagnostics or f"{data['File']}: found no OpenMP constructs to check")
