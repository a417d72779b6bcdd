"""The commands of `omega-cli`, on dictionaries in place of files.

A problem is a dictionary, or a file's text. Keyword arguments are the command's flags: `proof=True`, `input="isl"`,
`timeout=1.0`. Each function here is `run` with a typed result.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, TypeVar

from ._calls import Json, Output, call, loads, text_of
from .errors import UndecidedError, decided
from .result import Result

Status = Literal["sat", "unsat", "unknown"]
R = TypeVar("R", bound=Result)


def run(command: str, *inputs: object, **flags: Any) -> str:
    """What a command prints: JSON, unless `format` is "text", "svg" or "sarif". Its notes become a warning.

    >>> run("solve", "{ [i] : 2i = 6 }", input="isl")
    '{"Status":"sat","Model":{"i":3}}\\n'
    """
    return _output(command, inputs, flags).text


def _output(command: str, inputs: Iterable[object], flags: Json) -> Output:
    output = call(command, [text_of(it) for it in inputs], flags)
    if output.notes:
        warnings.warn(output.notes.strip(), stacklevel=3)
    return output


def _finished(command: str, problem: object, flags: Json) -> str:
    """The text of a command that has no room for "undecided"."""
    output = _output(command, [problem], flags)
    if output.is_undecided:
        raise UndecidedError(output.notes.strip() or _reason(output.text))
    return output.text


def _reason(text: str) -> str:
    return str(loads(text)["Reason"]) if text.startswith("{") else text.strip()


def ask(kind: Callable[[Json, Callable[[], str]], R], command: str, inputs: Iterable[object], flags: Json) -> R:
    """A result whose text is only made when someone prints it."""
    texts = [text_of(it) for it in inputs]
    data = loads(run(command, *texts, **flags | {"format": "json"}))
    return kind(data, partial(run, command, *texts, **flags | {"format": "text"}))


def _of_sets(problem: object, flags: Json) -> Json:
    """An object that is neither a dictionary nor text, such as islpy's, is in isl's notation."""
    return flags if isinstance(problem, Mapping | str) else {"input": "isl"} | flags


class Solution(Result):
    """What `solve` found. It is true if sat, and false if unsat."""

    @property
    def status(self) -> Status:
        status: Status = self["Status"]
        return status

    @property
    def model(self) -> dict[str, int] | None:
        """For sat, the value of each variable."""
        return self._data.get("Model")

    @property
    def optimum(self) -> int | Literal["unbounded"] | None:
        """The objective's best value."""
        return self._data.get("Optimum")

    def __bool__(self) -> bool:
        return decided(None if self.status == "unknown" else self.status == "sat", self.reason)

    def __repr__(self) -> str:
        return f"<Solution: {self.status}>"


class Claim(Result):
    """What `implies`, `equivalent` or `verify` found. It is true if the claim holds."""

    @property
    def holds(self) -> bool | None:
        """`None` means undecided."""
        holds: bool | None = self["Verified" if "Verified" in self else "Holds"]
        return holds

    @property
    def counterexample(self) -> dict[str, int] | None:
        """A point that is in only one of two systems."""
        return self._data.get("Counterexample")

    def __bool__(self) -> bool:
        return decided(self.holds, self.reason)

    def __repr__(self) -> str:
        return f"<Claim: {'undecided' if self.holds is None else 'holds' if self.holds else 'fails'}>"


def solve(problem: object, **flags: Any) -> Solution:
    """Whether a system has an integer point.

    >>> solve({"Vars": ["x"], "Constraints": ["3x >= 7"], "Minimize": "x"}).model
    {'x': 3}
    """
    return ask(Solution, "solve", [problem], _of_sets(problem, flags))


def deps(problem: object, **flags: Any) -> Result:
    """The directions, distances, parallel loops and tileable bands of a nest or a program."""
    return ask(Result, "deps", [problem], flags)


def implies(first: object, second: object, **flags: Any) -> Claim:
    """Whether each point of the first system is in the second.

    >>> implies("{ [i] : i >= 0 }", "{ [i] : i > 0 }", input="isl").counterexample
    {'i': 0}
    """
    return ask(Claim, "implies", [first, second], _of_sets(first, flags))


def equivalent(first: object, second: object, **flags: Any) -> Claim:
    """Whether two systems have the same points."""
    return ask(Claim, "equivalent", [first, second], _of_sets(first, flags))


def verify(problem: object, result: object, **flags: Any) -> Claim:
    """Whether every claim of a result holds. The result is one of ours, or its JSON.

    >>> problem = {"Vars": ["x"], "Constraints": ["2x = 1"]}
    >>> verify(problem, solve(problem, proof=True))
    <Claim: holds>
    """
    if assumed := getattr(problem, "_assume", ()):
        flags.setdefault("assume", assumed)
    problem, result = (it.to_dict() if hasattr(it, "to_dict") else it for it in (problem, result))
    return ask(Claim, "verify", [problem, result], _of_sets(problem, flags))


def project(problem: object, onto: Iterable[str], **flags: Any) -> str:
    """Eliminates the other variables exactly, and gives the rest as an isl set. A limit raises `UndecidedError`.

    >>> project({"Vars": ["i", "j"], "Constraints": ["0 <= j < i"]}, ["i"])
    '{ [i] : i >= 1 }'
    """
    flags["onto"] = onto.split(",") if isinstance(onto, str) else list(onto)
    result = ask(Result, "project", [problem], _of_sets(problem, flags))
    if result["Projection"] is None:
        raise UndecidedError(result.reason)
    return str(result["Projection"])


def convert(problem: object, to: Literal["isl", "smt2", "json"], **flags: Any) -> str:
    """A system in another notation, or a program in isl's terms."""
    return _finished("convert", problem, {"to": to} | _of_sets(problem, flags)).rstrip("\n")


def disjuncts(problem: object, **flags: Any) -> list[Json]:
    """Each way in which a schedule could be illegal, as a problem for `solve`."""
    return [loads(line) for line in _finished("disjuncts", problem, flags).splitlines()]
