"""Races between the instances of a GPU kernel."""

from dataclasses import dataclass
from typing import Any

from ._calls import Json
from .commands import ask
from .errors import UndecidedError
from .result import Result


@dataclass(frozen=True)
class Race:
    """Two operations that can touch one byte with nothing to order them."""

    first: str
    second: str
    kind: str
    """RAW, WAR or WAW."""
    tensor: str
    byte: int
    definite: bool
    """False if it rests on a value that the model leaves free."""
    explanation: str
    lines: tuple[int, int] | None = None
    """For a Triton kernel, the lines of the two in its source."""

    @staticmethod
    def _of(data: Json) -> "Race":
        values = [data[key] for key in ("First", "Second", "Kind", "Tensor", "Byte", "Definite", "Explanation")]
        values.append((data["FirstLine"], data["SecondLine"]) if "FirstLine" in data else None)
        return Race(*values)


class RaceReport(Result):
    """Whether a launch can race. It is no Boolean, since either meaning would mislead: test `race is False`."""

    @property
    def race(self) -> bool | None:
        """`None` means undecided."""
        race: bool | None = self["Race"]
        return race

    @property
    def races(self) -> list[Race]:
        """One for each pair of operations that can race."""
        return [Race._of(it) for it in self._data.get("Races", ())]

    @property
    def limits(self) -> list[str]:
        """What narrows the verdict."""
        return list(self._data.get("Limits", ()))

    def __bool__(self) -> bool:
        if self.race is None:
            raise UndecidedError(f"the answer is undecided: {self.reason}")
        raise TypeError("a report on races is neither true nor false; test `report.race is False`")

    def __repr__(self) -> str:
        return f"<RaceReport: {'undecided' if self.race is None else 'races' if self.race else 'race-free'}>"


def race(launch: object, **flags: Any) -> RaceReport:
    """Whether two accesses of a launch can race.

    >>> store = {"Name": "store", "Op": "store", "At": "out[floor(pid0 / 2)]"}
    >>> report = race({"Grid": [4], "Tensors": {"out": {}}, "Ops": [store]})
    >>> report.race, report.races[0].kind
    (True, 'WAW')
    """
    return ask(RaceReport, "race", [launch], flags)
