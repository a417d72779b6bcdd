"""Integer questions, asked a constraint at a time."""

import builtins
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, overload

from . import _native, commands
from ._calls import MAX_MEMORY, TIMEOUT, Json, limits, options_of
from ._native import Formula, Term
from .commands import Claim, Solution, Status
from .errors import InputError, Undecided, decided


class Model(Mapping[str, int]):
    """A value for each variable, by its name. `model[term]` evaluates any term, and `model[formula]` any formula."""

    def __init__(self, variables: _native.Variables, point: _native.Point) -> None:
        self._variables = variables
        self._point = point

    @overload
    def __getitem__(self, key: Formula) -> bool: ...
    @overload
    def __getitem__(self, key: str | Term) -> int: ...
    def __getitem__(self, key: str | Term | Formula) -> int:
        found = self._variables.find(key) if isinstance(key, str) else key
        if found is None:
            raise KeyError(key)
        return self._point.evaluate(found)

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables.names())

    def __len__(self) -> int:
        return len(self._variables.names())

    def __repr__(self) -> str:
        return "Model(" + ", ".join(f"{name}={self._variables.term(value)}" for name, value in self.items()) + ")"


@dataclass(frozen=True, repr=False, eq=False)
class Answer:
    """Whether constraints have an integer point. It is true if sat, and false if unsat."""

    status: Status
    _model: Model | None = None
    optimum: int | None = None
    """The best value of the objective. It is `None` if a sat answer's objective is unbounded."""
    reason: str | None = None
    """Why the status is "unknown", or a proof is missing."""
    problem: Json | None = None
    """With `proof=True`, the question as `omega-cli solve` takes it."""
    proof: Solution | None = None
    """With `proof=True`, the result with its certificate. `omega-cli verify` checks it against `problem`."""

    @property
    def model(self) -> Model:
        """A point, which has been checked by evaluation."""
        if self._model is None:
            raise AttributeError(f"an answer that is {self.status} has no model")
        return self._model

    def verify(self, **flags: Any) -> Claim:
        """Checks the proof, with code that the search does not share."""
        if self.proof is None:
            raise InputError("this answer has no proof; ask with `proof=True`")
        return commands.verify(self.problem, self.proof, **flags)

    def __eq__(self, other: object) -> bool:
        """As in Z3, `solver.check() == "unsat"` asks for the status."""
        return self.status == other if isinstance(other, str) else self is other

    def __hash__(self) -> int:
        return hash(self.status)

    def __bool__(self) -> bool:
        return decided(None if self.status == "unknown" else self.status == "sat", self.reason)

    def __repr__(self) -> str:
        optimum = [] if self.optimum is None else [f"optimum {_native.sum([self.optimum])}"]
        parts = [self.status, *optimum, *(str(it) for it in (self._model, self.reason) if it is not None)]
        return f"<Answer: {', '.join(parts)}>"


class Solver:
    """Variables, and the constraints on them. The limits apply to each question; `max_memory` is in MiB.

    A condition is a `Formula`, a `bool`, text such as "0 <= 2i < n", or a SymPy relation.

    >>> solver = Solver(timeout=1.0)
    >>> x, y = solver.ints("x y")
    >>> solver.add(3 * x == 7 * y + 1, "y >= 0")
    >>> solver.minimize(x)
    <Answer: sat, optimum 5, Model(x=5, y=2)>
    """

    def __init__(
        self,
        *,
        timeout: float | None = TIMEOUT,
        max_steps: builtins.int | None = None,
        max_memory: builtins.int = MAX_MEMORY,
    ) -> None:
        self._limits = limits(timeout, max_steps, max_memory)
        self._variables = _native.Variables()
        self._constraints: list[Formula] = []
        self._marks: list[builtins.int] = []
        # For each name that came from SymPy, its symbol and what that assumes. Like a variable, it outlives a scope.
        self._symbols: dict[str, tuple[object, Formula]] = {}

    def int(self, name: str) -> Term:
        """The variable of this name, which is made if it is new. It ranges over all integers."""
        return self._variables.get(name)

    def ints(self, names: str | Iterable[str]) -> list[Term]:
        """Several variables. One string holds names between spaces or commas."""
        return [*map(self._variables.get, names.replace(",", " ").split() if isinstance(names, str) else names)]

    def term(self, expression: object) -> Term:
        """The term for an `int`, text such as "floor(i / 4)", or a SymPy expression."""
        return self._variables.term(self.from_sympy(expression) if _is_sympy(expression) else expression)

    def formula(self, condition: object) -> Formula:
        """The formula for a condition."""
        return self._variables.formula(self.from_sympy(condition) if _is_sympy(condition) else condition)

    def from_sympy(self, expression: object) -> Term | Formula:
        """Converts an expression or a relation. Its symbols become variables, with their signs and parities.

        >>> import sympy
        >>> i, n = sympy.symbols("i n", integer=True)
        >>> Solver().from_sympy(sympy.floor(sympy.Mod(i, n) / 4))
        floor((i mod n) / 4)
        """
        from ._sympy import Converter

        return Converter(self._variables, self._symbols).convert(expression)

    def add(self, *conditions: object) -> None:
        """Adds constraints, or lists of them. If one is refused, none is added."""
        self._constraints += self._formulas(conditions)

    def _formulas(self, conditions: Iterable[object]) -> list[Formula]:
        formulas: list[Formula] = []
        for condition in conditions:
            if type(condition) is Formula:
                formulas.append(self._variables.formula(condition))
            elif isinstance(condition, list | tuple | Iterator):
                formulas += map(self.formula, condition)
            else:
                try:
                    formulas.append(self.formula(condition))
                except InputError as error:
                    raise InputError(f"{condition!r:.80}: {error}") from None
        return formulas

    @property
    def constraints(self) -> list[Formula]:
        """All that is assumed."""
        return [*(fact for _, fact in self._symbols.values()), *self._constraints]

    def push(self) -> None:
        """Opens a scope."""
        self._marks.append(len(self._constraints))

    def pop(self) -> None:
        """Drops the constraints since the latest `push`. Variables stay."""
        if not self._marks:
            raise InputError("`pop` has no `push`")
        del self._constraints[self._marks.pop() :]

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Constraints that are added inside the `with` block end with it."""
        marks, count = len(self._marks), len(self._constraints)
        try:
            yield
        finally:
            del self._marks[marks:], self._constraints[count:]

    def check(self, *assumptions: object, proof: bool = False) -> Answer:
        """Whether the constraints have a point at which the assumptions hold too.

        >>> solver = Solver()
        >>> x, y = solver.ints("x y")
        >>> answer = solver.check("27 <= 11x + 13y <= 45", "-10 <= 7x - 9y <= 4", proof=True)
        >>> answer, answer.verify()
        (<Answer: unsat>, <Claim: holds>)
        """
        return self._answer(self._formulas(assumptions), None, 1, proof)

    def proves(self, claim: object) -> bool | Undecided:
        """Whether the claim holds wherever the constraints do. `check(~claim)` gives a counterexample, or a proof."""
        if isinstance(claim, bool):
            raise TypeError("the claim is already a bool; with SymPy, write `Eq(a, b)` and `Ne(a, b)`")
        answer = self.check(~self.formula(claim))
        return Undecided(str(answer.reason)) if answer.status == "unknown" else answer.status == "unsat"

    def minimize(self, objective: object, *, proof: bool = False) -> Answer:
        """A point at which the term is least."""
        return self._answer([], self.term(objective), 1, proof)

    def maximize(self, objective: object, *, proof: bool = False) -> Answer:
        """A point at which the term is greatest."""
        return self._answer([], self.term(objective), -1, proof)

    def core(self, *assumptions: object) -> list[Formula] | None:
        """Some assumptions that contradict the constraints, or `None` if all can hold. A limit raises."""
        formulas = self._formulas(assumptions)
        positions = self._variables.core(self.constraints, formulas, self._limits)
        return None if positions is None else [formulas[at] for at in positions]

    def project(self, onto: Iterable[Term]) -> Formula:
        """The condition on these variables under which the others have values. A limit raises.

        >>> solver = Solver()
        >>> i, j = solver.ints("i j")
        >>> solver.add(0 <= j, 2 * j < i)
        >>> solver.project([i])
        i >= 1
        """
        return self._variables.project(self.constraints, onto, self._limits)

    def to_dict(self) -> Json:
        """The constraints as a problem for `solve`. A name that files cannot hold becomes `_` and its position."""
        return self._problem(self.constraints, {})

    def _problem(self, formulas: list[Formula], objectives: dict[str, Term]) -> Json:
        texts, names = self._variables.write([*formulas, *objectives.values()])
        return {"Vars": names, "Constraints": texts[: len(formulas)], **dict(zip(objectives, texts[len(formulas) :]))}

    def _answer(self, assumptions: list[Formula], objective: Term | None, sign: builtins.int, proof: bool) -> Answer:
        formulas = self.constraints + assumptions
        if proof:
            key = "Minimize" if sign > 0 else "Maximize"
            return self._certified(self._problem(formulas, {} if objective is None else {key: objective}))
        lowest = None if objective is None else objective * sign
        status, point, least, reason = self._variables.solve(formulas, lowest, self._limits)
        model = None if point is None else Model(self._variables, point)
        return Answer(status, model, None if least is None else least * sign, reason)

    def _certified(self, problem: Json) -> Answer:
        found = commands.solve(problem, proof=True, **options_of(self._limits))
        model = None if found.model is None else Model(self._variables, self._variables.at([*found.model.values()]))
        optimum = None if found.optimum == "unbounded" else found.optimum
        return Answer(found.status, model, optimum, found.reason, problem, found)

    def __copy__(self) -> "Solver":
        """A solver with the same variables, and constraints of its own."""
        other = Solver()
        vars(other).update(vars(self), _constraints=[*self._constraints], _marks=[*self._marks])
        return other

    def __repr__(self) -> str:
        return f"<Solver: {len(self._variables.names())} variables, {len(self.constraints)} constraints>"


def _is_sympy(value: object) -> bool:
    return not isinstance(value, Term | Formula | str | int) and hasattr(value, "free_symbols")
