"""What every call into the native module needs: limits, and JSON."""

import json
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from . import _native
from .errors import InputError

Json = dict[str, Any]
Limits = tuple[float | None, int | None, int]

TIMEOUT = 5.0
MAX_MEMORY = 512
LIMITS = ("timeout", "max_steps", "max_memory")


class Output(NamedTuple):
    text: str
    notes: str
    """What the command writes to standard error."""
    is_undecided: bool


def limits(timeout: float | None = TIMEOUT, max_steps: int | None = None, max_memory: int = MAX_MEMORY) -> Limits:
    """Validates the limits. One that no machine can reach is no limit."""
    if timeout is not None and not timeout > 0:
        raise InputError(f"timeout: expected seconds above zero, or None, not {timeout}")
    if max_steps is not None and operator.index(max_steps) < 0:
        raise InputError("max_steps: expected zero or more, or None")
    if operator.index(max_memory) <= 0:
        raise InputError("max_memory: expected MiB above zero")
    seconds = None if timeout is None else float(min(timeout, math.ldexp(1, 40)))
    return seconds, None if max_steps is None else min(max_steps, 2**64 - 1), min(max_memory, 2**31)


def split_limits(options: Mapping[str, Any]) -> tuple[Limits, Json]:
    """The limits among some keyword arguments, and the rest."""
    flags = dict(options)
    return limits(**{key: flags.pop(key) for key in LIMITS if key in flags}), flags


def options_of(bounds: Limits) -> Json:
    """Limits as keyword arguments."""
    return dict(zip(LIMITS, bounds, strict=True))


def text_of(problem: object) -> str:
    """A dictionary as JSON, and anything else as its own text."""
    return _native.to_json(problem) if isinstance(problem, Mapping) else str(problem)


def flags_of(flags: Mapping[str, Any]) -> str:
    """`find_legal=True` is `{"FindLegal": true}`. One string stands for a list of one."""
    lists = ("assume", "define", "undefine", "include", "onto")
    given = {key: value for key, value in flags.items() if value is not None}
    given |= {key: [given[key]] for key in lists if isinstance(given.get(key), str)}
    return _native.to_json({key.title().replace("_", ""): value for key, value in given.items()})


def loads(text: str) -> Json:
    result: Json = json.loads(text, parse_int=_native.parse_int)
    return result


def call(command: str, texts: Sequence[str], options: Mapping[str, Any]) -> Output:
    bounds, flags = split_limits(options)
    # C goes through the preprocessor, which should not run twice.
    return Output(*_native.command(command, list(texts), flags_of(flags), bounds, flags.get("input") == "c"))
