"""Times how soon hopeless inputs end, through the command and both bindings, and how each reader grows.

Each run is a child process under a cap on memory. A binding's time is that of its call alone.
"""

import argparse
import ctypes
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from product import duration, print_table
from vast import HOPELESS, ORDINARY, Input

CAP_BYTES = 2 << 30
TIMEOUT = 0.5
PATIENCE = 20
ENDS = {0: "answered", 1: "answered", 2: "refused", 3: "undecided"}


def capped(words: Sequence[str | Path], output: int) -> subprocess.CompletedProcess[bytes]:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))

    return subprocess.run(words, stdout=output, stderr=subprocess.DEVNULL, preexec_fn=cap, check=False)


def through_command(cli: Path, file: Path, it: Input, timeout: float) -> tuple[float, float, str]:
    """Nanoseconds, peak MiB and how it ended. `time` reads the peak, since ours would count this interpreter's memory."""
    peak, flags = file.with_suffix(".peak"), [f"--{key}={value}" for key, value in it.flags]
    start = time.perf_counter_ns()
    words: list[str | Path] = [cli, it.command, file, f"--timeout={timeout}", *flags]
    status = capped(["/usr/bin/time", "-qf%M", "-o", peak, *words], subprocess.DEVNULL).returncode
    return time.perf_counter_ns() - start, int(peak.read_text()) / 1024, ENDS.get(status, f"CRASHED ({status})")


def through_binding(way: str, library: Path, file: Path, it: Input) -> str:
    flags: dict[str, object] = {key: [value for own, value in it.flags if own == key] for key, _ in it.flags}
    job = json.dumps([way, it.command, str(file), flags | {"input": it.notation}])
    done = capped([sys.executable, "-B", __file__, "--library", library, "--call", job], subprocess.PIPE)
    return duration(int(done.stdout)) if done.returncode == 0 else f"CRASHED ({done.returncode})"


def call(library: Path, way: str, command: str, file: str, flags: dict[str, object]) -> int:
    """The nanoseconds of one call, in the child."""
    import omega_ilp

    text, start = Path(file).read_text(), time.perf_counter_ns()
    if way == "Python":
        try:
            omega_ilp.run(command, text, timeout=TIMEOUT, **flags)
        except (omega_ilp.InputError, omega_ilp.UndecidedError):
            pass
    else:
        omega, result, status = ctypes.CDLL(str(library)), ctypes.c_char_p(), ctypes.c_int()
        omega.omega_solver_new.restype = ctypes.c_void_p
        solver = ctypes.c_void_p(omega.omega_solver_new())
        omega.omega_set_limits(solver, ctypes.c_double(TIMEOUT), ctypes.c_uint64(0), ctypes.c_size_t(512))
        texts = [command.encode(), text.encode(), None, json.dumps(flags).encode()]
        ok, bad_input, stopped = 0, 2, 6
        if omega.omega_run(solver, *texts, ctypes.byref(result), ctypes.byref(status)) not in (ok, bad_input, stopped):
            raise SystemExit(1)
    return time.perf_counter_ns() - start


def saved(folder: Path, it: Input) -> Path:
    file = folder / f"input.{it.notation}"
    file.write_text(it.text)
    return file


def report(cli: Path, library: Path, folder: Path) -> None:
    rows: list[list[object]] = []
    for name, make in HOPELESS.items():
        file = saved(folder, it := make())
        nanos, peak, end = through_command(cli, file, it, TIMEOUT)
        bindings = [through_binding(way, library, file, it) for way in ("Python", "C")]
        rows.append([name, end, duration(nanos), f"{peak:.0f} MiB", *bindings])
    print_table(["Input", "End", "Command", "Its peak", "Python", "C"], rows)

    rows = []
    for name, (grow, size) in ORDINARY.items():
        inputs = (grow(size), grow(10 * size))
        small, large = (min(through_command(cli, saved(folder, it), it, PATIENCE) for _ in range(3)) for it in inputs)
        times, peaks = f"{duration(small[0])}, {duration(large[0])}", f"{small[1]:.0f}, {large[1]:.0f} MiB"
        rows.append([name, f"{size:,}, {10 * size:,}", large[2], times, f"{large[0] / small[0]:.1f}×", peaks])
    print_table(["What grows", "Values", "End", "Time", "Ratio", "Peak"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path)
    parser.add_argument("--library", type=Path, required=True, help="the shared C library")
    parser.add_argument("--call", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.call:
        print(call(options.library, *options.call))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            report(options.cli, options.library, Path(scratch))
