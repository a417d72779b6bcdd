"""Exact answers to compilers' integer questions.

`Solver` decides integer formulas, `Relation` is isl's sets and maps, and `Program` checks schedules. `check`, `solve`,
`race` and their sisters take the JSON of `omega-cli` as dictionaries.

>>> solver = Solver()
>>> i, n = solver.ints("i n")
>>> solver.add(0 <= i, i < n, n % 16 == 0)
>>> solver.proves(16 * (i // 16) + 15 < n)
True
"""

from ._native import VERSION as __version__
from ._native import Formula, Term
from .c import Construct, SourceReport, check_c
from .commands import (
    Claim,
    Solution,
    convert,
    deps,
    disjuncts,
    equivalent,
    implies,
    project,
    run,
    solve,
    verify,
)
from .errors import BatchError, InputError, Undecided, UndecidedError
from .program import Program, Rows, check
from .races import Race, RaceReport, race
from .relation import Point, Relation
from .result import Result
from .solver import Answer, Model, Solver
from .terms import all_of, any_of, exists, forall, maximum, minimum, select, sum_of
from .verdict import Instance, Verdict, Verdicts, Witness

__all__ = [
    "Answer",
    "BatchError",
    "Claim",
    "Construct",
    "Formula",
    "InputError",
    "Instance",
    "Model",
    "Point",
    "Program",
    "Race",
    "RaceReport",
    "Relation",
    "Result",
    "Rows",
    "Solution",
    "Solver",
    "SourceReport",
    "Term",
    "Undecided",
    "UndecidedError",
    "Verdict",
    "Verdicts",
    "Witness",
    "__version__",
    "all_of",
    "any_of",
    "check",
    "check_c",
    "convert",
    "deps",
    "disjuncts",
    "equivalent",
    "exists",
    "forall",
    "implies",
    "maximum",
    "minimum",
    "project",
    "race",
    "run",
    "select",
    "solve",
    "sum_of",
    "verify",
]
