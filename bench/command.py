"""The whole command, reading and writing included: throughput, memory, threads and start-up."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from product import CASES, batch, duration, print_table, read_cases


def seconds(words: Sequence[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
    return time.perf_counter() - start


def peak_mebibytes(words: Sequence[str | Path]) -> float:
    """Read while the process runs, since the figure at its exit counts this interpreter's memory too."""
    peak = 0
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
            time.sleep(0.005)
    return peak / 1024


def report(cli: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file, rows = Path(folder, "batch.jsonl"), []
        for suite in ("solve/dependence", "check/nests-large", "check/programs"):
            lines = batch(case["Problem"] for case in read_cases(suite)).splitlines(keepends=True)
            for count in (20_000, 200_000):
                with file.open("w") as out:
                    out.writelines(islice(cycle(lines), count))
                runs: list[list[str | Path]] = [[cli, suite.split("/")[0], file, "--threads", n] for n in "12"]
                one, two = map(min, zip(*([seconds(words) for words in runs] for _ in range(5)), strict=True))
                rates = [f"{count / one:,.0f}", f"{count / two:,.0f}", f"{one / two:.2f}×"]
                rows.append([f"`{suite}`", f"{count:,}", *rates, f"{peak_mebibytes(runs[1]):.1f} MiB"])
        print_table(["cases", "lines", "a second, 1 thread", "2 threads", "gain", "peak memory, 2 threads"], rows)

        empty = Path(folder, "empty")
        subprocess.run(["rustc", "-O", "-o", empty, "-"], input=b"fn main() {}", check=True)
        pairs = [(seconds([empty]), seconds([cli, "check", CASES.parent / "illegal2d.json"])) for _ in range(1000)]
        idle, ours = (median(column) * 1e9 for column in zip(*pairs, strict=True))
        print(
            f"One small check takes {duration(ours)}, and an empty Rust program {duration(idle)}: {ours / idle:.2f}×\n"
        )
