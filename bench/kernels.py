"""Times the whole command on the Triton kernels of the reference cases, and on one of them at growing sizes."""

import json
import subprocess
import time
from pathlib import Path
from statistics import median

from product import CASES, duration, print_table


def whole_command(cli: Path, name: str, arguments: list[str]) -> int:
    """The best of five runs, in nanoseconds."""
    times = []
    for _ in range(5):
        start = time.perf_counter_ns()
        done = subprocess.run([cli, "race", CASES / "triton" / name, *arguments], capture_output=True, check=False)
        times.append(time.perf_counter_ns() - start)
        if done.returncode == 2:
            raise RuntimeError(done.stderr.decode())
    return min(times)


def report(cli: Path) -> None:
    cases = [json.loads(line) for line in (CASES / "triton/expected.jsonl").read_text().splitlines()]
    times = [whole_command(cli, case["Name"], case["Args"]) for case in cases]
    print(f"{len(times)} kernels: median {duration(median(times))}, most {duration(max(times))}\n")
    rows = []
    for grid in (10, 10**3, 10**5, 10**7):
        arguments = ["--grid", str(grid), "--arg", "width=200", "--init", "locks=0"]
        rows.append([grid, duration(whole_command(cli, "layernorm_bwd_lock.ttir", arguments))])
    print_table(["programs", "time"], rows)
