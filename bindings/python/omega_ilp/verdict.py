"""Verdicts on schedules.

A search reads few of its verdicts, so one starts with only `legal`. The rest of what `omega-cli check` says is worked
out when it is first asked for.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native
from ._calls import Json, flags_of, loads
from .errors import decided
from .result import Result

if TYPE_CHECKING:
    from .program import Encoded, Program


@dataclass(frozen=True)
class Instance:
    """One end of a dependence."""

    statement: str | None
    """`None` in a nest."""
    iteration: tuple[int, ...]
    access: str | int
    """As it was written, or in a nest its position."""
    time: tuple[int, ...]
    """Where the new schedule puts it."""


@dataclass(frozen=True)
class Witness:
    """Two instances that touch one element, and that the schedule does not keep in order. `src` must run first."""

    kind: Literal["flow", "anti", "output"]
    array: str
    element: tuple[int, ...]
    src: Instance
    dst: Instance
    params: dict[str, int]

    @staticmethod
    def _of(data: Json) -> "Witness":
        def instance(end: str) -> Instance:
            access = data[end] if end in data else data[f"{end}Access"]
            return Instance(data.get(f"{end}Stmt"), tuple(data[f"{end}Iter"]), access, tuple(data[f"{end}Key"]))

        ends = instance("Src"), instance("Dst")
        return Witness(data["Kind"], data["Array"], tuple(data["Element"]), *ends, data.get("Params", {}))


def all_legal(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return False if False in found else None if None in found else True


class Verdict(Result):
    """Whether a schedule keeps every dependence. It is true if it does, and prints as `omega-cli check` does."""

    def __init__(self, program: "Program", schedule: "Encoded", ruling: _native.Ruling, flags: Json | None = None):
        self._program = program
        self._schedule = schedule
        self._ruling = ruling
        self._flags = flags or {}
        self._legal = self._data["Legal"] if flags else ruling.legal

    @property
    def legal(self) -> bool | None:
        """`None` means undecided. For a schedule tree, see also `coincident_holds` and `permutable_holds`."""
        return self._legal

    def _report(self, **flags: Any) -> str:
        program = self._program
        if "_ruling" not in vars(self):
            self._ruling = program._prepared.rule(self._schedule, program._limits)
        return program._prepared.report(self._ruling, flags_of(self._flags | flags), program._limits)

    @cached_property
    def _data(self) -> Json:  # type: ignore[override]
        return loads(self._report(format="json"))

    @cached_property
    def _text(self) -> str:  # type: ignore[override]
        return self._report(format="text")

    def to_dict(self, **flags: Any) -> Json:
        """The JSON of `omega-cli check`. Flags add to it: `proof=True` gives the certificate of a legal verdict."""
        return loads(self._report(**flags | {"format": "json"})) if flags else super().to_dict()

    def explain(self, **flags: Any) -> str:
        """The text of `omega-cli check`, with flags such as `find_legal=True` or `conditions=True`."""
        return self._report(**flags | {"format": "text"}).rstrip("\n")

    @property
    def witness(self) -> Witness | None:
        """For an illegal schedule, a broken dependence."""
        return Witness._of(self["Witness"]) if self.legal is False else None

    @property
    def coincident_holds(self) -> bool | None:
        """For a legal tree, whether the members that it calls coincident may run in parallel. Else `None`."""
        return self._data.get("CoincidentHolds")

    @property
    def permutable_holds(self) -> bool | None:
        """For a legal tree, whether the bands that it calls permutable are. Else `None`."""
        return self._data.get("PermutableHolds")

    def _more(self, flag: str, key: str) -> Any:
        data = self.to_dict(**{flag: True})
        decided(True if key in data else None, data.get("Reason"))
        return data[key]

    def witnesses(self) -> list[Witness]:
        """One for each pair of accesses that the schedule breaks. A limit raises `UndecidedError`."""
        return [] if self else [Witness._of(it) for it in self._more("all", "Witnesses")]

    def conditions(self) -> str:
        """The condition on the parameters under which the schedule is legal. A limit raises `UndecidedError`."""
        return str(self._more("conditions", "Conditions"))

    def repair(self) -> str | Json | None:
        """A legal schedule near this illegal one, which `Program.check` takes. A dictionary of the JSON format is repaired
        as one. isl's text and rows are repaired as isl's text, in which parallel positions are coincident members.

        It is `None` if this one is not illegal, or if the search finds none; `explain(find_legal=True)` says why.
        """
        return self.to_dict(find_legal=True).get("Suggestion") if self.legal is False else None

    def _repr_svg_(self) -> str | None:
        return None if self.legal is None else self._report(format="svg")

    def __bool__(self) -> bool:
        return self._legal if self._legal is not None else decided(None, self.reason)

    def __repr__(self) -> str:
        if witness := self.witness:
            return f"<Verdict: illegal, {witness.kind} dependence on {witness.array}>"
        return "<Verdict: legal>" if self.legal else f"<Verdict: undecided, {self.reason}>"

    def __getstate__(self) -> Json:
        # Another process could name another witness, so what this one says travels with it.
        state = vars(self) | {"_data": self._data, "_text": self._text}
        state.pop("_ruling", None)
        return state


class Verdicts(Sequence[Verdict]):
    """The verdicts on a problem's list of `Schedules`. It is true if all are legal."""

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        self._verdicts = list(verdicts)

    @property
    def legal(self) -> bool | None:
        """False if any is illegal, and else `None` if any is undecided."""
        return all_legal(it.legal for it in self)

    def to_dict(self) -> Json:
        """The JSON of `omega-cli check`."""
        results = [it.to_dict() for it in self]
        names = [it.pop("Name") for it in results if "Name" in it]
        return ({"Name": names[0]} if names else {}) | {"Results": results}

    @overload
    def __getitem__(self, at: int) -> Verdict: ...
    @overload
    def __getitem__(self, at: slice) -> list[Verdict]: ...
    def __getitem__(self, at: int | slice) -> Verdict | list[Verdict]:
        return self._verdicts[at]

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self._verdicts)

    def __len__(self) -> int:
        return len(self._verdicts)

    def __bool__(self) -> bool:
        return all(self) if self.legal is not False else False

    def __str__(self) -> str:
        return "\n".join(f"schedule {at}: {verdict}" for at, verdict in enumerate(self))

    def __repr__(self) -> str:
        return f"<Verdicts: {sum(it.legal is True for it in self)} of {len(self)} legal>"
