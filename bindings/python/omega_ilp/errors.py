"""Bad input, and questions that reached a limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from .verdict import Verdict


class InputError(ValueError):
    """The input was refused. The message names the place and the cause."""


class BatchError(InputError):
    """Some schedules of a batch were refused. `results` has a verdict or an error for each schedule."""

    results: "Sequence[Verdict | InputError]" = ()


class UndecidedError(RuntimeError):
    """A yes or a no was needed, and the question reached a limit."""


@dataclass(frozen=True)
class Undecided:
    """Stands for `True` or `False` where a question reached a limit. Using it as either raises."""

    reason: str

    def __bool__(self) -> NoReturn:
        raise UndecidedError(self.reason)


def decided(answer: bool | None, reason: str | None) -> bool:
    if answer is None:
        raise UndecidedError(f"the answer is undecided: {reason}")
    return answer
