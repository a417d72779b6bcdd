"""One launch of a kernel, and its check."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._calls import Json, call, loads
from ..c import Path
from ..races import RaceReport

Alias = tuple[str, int | None]
Grid = int | str | Iterable[int | str]


def _flags(
    grid: Grid,
    args: Mapping[str, object],
    init: Mapping[str, Any],
    aliases: Mapping[str, str | Alias],
) -> Json:
    places = {name: (it, 0) if isinstance(it, str) else it for name, it in aliases.items()}
    return {
        "input": "ttir",
        "grid": [str(extent) for extent in ([grid] if isinstance(grid, int | str) else grid)],
        "args": {name: str(value) for name, value in args.items()},
        "init": {name: values if hasattr(values, "__len__") else [values] for name, values in init.items()},
        "aliases": [{"Name": name, "Of": of, "Bytes": distance} for name, (of, distance) in places.items()],
    }


def check_ir(
    path: Path | None = None,
    *,
    source: str | None = None,
    grid: Grid = (),
    args: Mapping[str, object] | None = None,
    init: Mapping[str, int | Sequence[int]] | None = None,
    aliases: Mapping[str, str | Alias] | None = None,
    **flags: Any,
) -> RaceReport:
    """Checks a `.ttir` file, or its text, as `omega-cli race` does. What is left out may have any value.

    An alias is the name of another pointer, or that and a distance in bytes, which is `None` if it may be any. Further
    flags are `assume`, `barrier_before_release`, `same_layout` and the limits.

    >>> ir = '''tt.func public @k(%out: !tt.ptr<i32>, %n: i32) {
    ...   tt.store %out, %n : !tt.ptr<i32>
    ...   tt.return
    ... }'''
    >>> check_ir(source=ir, grid=[1]).race, check_ir(source=ir, grid="11").race
    (False, True)
    """
    flags |= _flags(grid, args or {}, init or {}, aliases or {})
    flags |= {"file": path and os.fspath(path), "format": "json", "diagnostics": True}
    text, diagnostics, _ = call("race", [] if source is None else [source], flags)
    return RaceReport(loads(text), diagnostics)


@dataclass(frozen=True, eq=False)
class Launch:
    """What `capture` saw of one launch, under one configuration of an autotuned kernel."""

    name: str
    grid: tuple[int, ...]
    args: dict[str, int]
    """The integer arguments, by their names in the IR."""
    constants: dict[str, object]
    """The `constexpr` arguments, and options such as `num_warps`."""
    ir: str = field(repr=False)
    init: dict[str, list[int]] = field(repr=False)
    """The contents of small integer tensors."""
    aliases: dict[str, Alias]
    """For each tensor that overlaps another, the first of their group and the distance in bytes."""
    barrier_before_release: bool = field(repr=False)
    _general_ir: Callable[[], str] | None = field(repr=False)

    def check(self, *, any_size: bool = False, **flags: Any) -> RaceReport:
        """Whether the launch can race.

        With `any_size`, the integer arguments and the grid may have any value, and `assume` can constrain them.
        Further flags are those of `check_ir`, and replace what was captured.
        """
        ir, grid, args = self.ir, list[int | str](self.grid), self.args
        if any_size:
            if self._general_ir is None:
                raise ValueError("a launch that has been pickled cannot be compiled again for any size")
            ir, grid, args = self._general_ir(), [], {}
        captured: Json = {"grid": grid, "barrier_before_release": self.barrier_before_release}
        merged = {"args": args, "init": self.init, "aliases": self.aliases}
        flags |= {key: {**own, **(flags.get(key) or {})} for key, own in merged.items()}  # type: ignore[dict-item]
        return check_ir(source=ir, **captured | flags)

    def to_dict(self) -> Json:
        """The launch in the JSON format, which `omega_ilp.race` takes."""
        flags = _flags(self.grid, self.args, self.init, self.aliases)
        return loads(call("extract", [self.ir], flags | {"barrier_before_release": self.barrier_before_release}).text)

    def __getstate__(self) -> Json:
        return vars(replace(self, _general_ir=None))
