"""Runs the product on batches of problems, and prints tables."""

import json
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]
CASES = Path(__file__).resolve().parent.parent / "testdata" / "cases"


def read_cases(name: str) -> list[Json]:
    return [json.loads(line) for line in (CASES / f"{name}.jsonl").read_text().splitlines()]


def batch(problems: Iterable[Json]) -> str:
    return "".join(json.dumps(problem, separators=(",", ":")) + "\n" for problem in problems)


def best_of_three(
    cli: Path, command: str, problems: Sequence[Json], timeout: float, more: Sequence[str] = ()
) -> list[Json]:
    """For each problem, the result of the fastest of three runs. Each run is a new process on one thread."""
    flags = ["--batch", "--stats", "--threads", "1", "--timeout", str(timeout), *more, "-"]
    runs = []
    for _ in range(3):
        done = subprocess.run(
            [cli, command, *flags], input=batch(problems), capture_output=True, text=True, check=False
        )
        if done.returncode not in (0, 1, 3):
            raise SystemExit(f"omega-cli {command} exited with {done.returncode}: {done.stderr}{done.stdout[:500]}")
        runs.append([json.loads(line) for line in done.stdout.splitlines()])
    return [min(results, key=nanos) for results in zip(*runs, strict=True)]


def nanos(result: Json) -> int:
    return int(result["Stats"]["Nanos"])


def duration(nanoseconds: float) -> str:
    scale, unit = next(it for it in ((1e9, "s"), (1e6, "ms"), (0, "µs")) if nanoseconds >= it[0])
    value = nanoseconds / (scale or 1e3)
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def print_table(heads: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    for row in (heads, ["---"] * len(heads), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
