"""Races in Triton kernels, with no GPU.

    with capture() as launches:
        kernel[grid](x, out, n, BLOCK=128)
    for launch in launches:
        print(launch.check())

Only `capture` needs Triton. `check_ir` takes a `.ttir` file.
"""

from ._capture import capture
from ._launch import Launch, check_ir

__all__ = ["Launch", "capture", "check_ir"]
