"""Where tensors lie, and what they hold. A tensor has `dtype` and `data_ptr()`; all else is optional."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from ._launch import Alias

# Tables of indices, flags and counters are small. A larger tensor is data.
MAX_CONTENTS = 1 << 16


def is_tensor(value: object) -> bool:
    return hasattr(value, "dtype") and hasattr(value, "data_ptr")


def _get(tensor: Any, name: str) -> Any:
    """A property, or what a method of that name gives."""
    found = getattr(tensor, name, None)
    return found() if callable(found) else found


def _count(tensor: Any) -> int | None:
    shape, count = _get(tensor, "shape"), _get(tensor, "numel")
    return math.prod(shape) if count is None and shape is not None else count


def extent(tensor: Any) -> range | None:
    """The addresses from its first byte to its last, if it tells its size."""
    bits = re.search(r"\d+", str(tensor.dtype))
    width = _get(tensor, "element_size") or getattr(tensor.dtype, "itemsize", bits and max(int(bits[0]) // 8, 1))
    shape, strides, count = _get(tensor, "shape"), _get(tensor, "stride"), _count(tensor)
    if count is None or width is None:
        return None
    if count and shape is not None and strides is not None:
        count = 1 + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    return range(tensor.data_ptr(), tensor.data_ptr() + count * width)


def aliases(tensors: Mapping[str, Any], reaches: Callable[[str, int], bool]) -> dict[str, Alias]:
    """For each tensor that overlaps an earlier one in memory, the first of its group and the distance from that."""
    found: dict[str, Alias] = {}
    group: list[tuple[str, int, range | None]] = []
    # An empty tensor, or one with no memory, has no address to go by.
    placed = {name: it for name, it in tensors.items() if it.data_ptr() and _count(it) != 0}
    for name, tensor in sorted(placed.items(), key=lambda it: it[1].data_ptr()):
        start = tensor.data_ptr()
        if any(
            start == at or (reaches(other, start - at) if own is None else start in own) for other, at, own in group
        ):
            found[name] = group[0][0], start - group[0][1]
        else:
            group = []
        group.append((name, start, extent(tensor)))
    firsts: dict[int, str] = {}
    for name, tensor in tensors.items():
        if not tensor.data_ptr() and _count(tensor) != 0 and firsts.setdefault(id(tensor), name) != name:
            found[name] = firsts[id(tensor)], 0
    return found


def contents(tensor: Any) -> list[int] | None:
    """The elements of a small, dense integer tensor on the host."""
    device = _get(tensor, "device")
    is_on_host = not _get(tensor, "is_cuda") and (device is None or str(getattr(device, "type", device)) == "cpu")
    is_integer = re.search(r"(int|bool|\b[iu]\d)", str(tensor.dtype)) is not None
    is_small = (_count(tensor) or 0) <= MAX_CONTENTS
    if (
        not (is_on_host and is_integer and is_small and hasattr(tensor, "tolist"))
        or _get(tensor, "is_contiguous") is False
    ):
        return None
    values = [tensor.tolist()]
    while values and isinstance(values[0], list):
        values = [value for row in values for value in row]
    is_known = 0 < len(values) <= MAX_CONTENTS and all(isinstance(it, int) for it in values)
    return [int(it) for it in values] if is_known else None


def overlap(first: Any, second: Any) -> bool:
    a, b = (extent(it) or range(it.data_ptr(), it.data_ptr() + 1) for it in (first, second))
    return a.start < b.stop and b.start < a.stop
