"""What the results of all commands share."""

import copy
from collections.abc import Callable, Iterator, KeysView
from typing import Any

from ._calls import Json
from .errors import decided


class Result:
    """A command's result. `result["Key"]` is a key of its JSON, and `str(result)` is the command's text."""

    def __init__(self, data: Json, text: str | Callable[[], str]) -> None:
        self._data = data
        self._text = text

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __contains__(self, key: object) -> bool:
        return key in self._data

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def keys(self) -> KeysView[str]:
        return self._data.keys()

    def __bool__(self) -> bool:
        """A result that is no yes or no is true, unless a limit left it undecided."""
        return decided(None if self.reason else True, self.reason)

    def to_dict(self) -> Json:
        """The JSON that the command prints, as a dictionary of your own."""
        return copy.deepcopy(self._data)

    @property
    def reason(self) -> str | None:
        """Why the answer is undecided, or something that was asked for is missing."""
        reason: str | None = self._data.get("Reason")
        return reason

    def __str__(self) -> str:
        if not isinstance(self._text, str):
            self._text = self._text()
        return self._text.rstrip("\n")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(self._data)}>"
