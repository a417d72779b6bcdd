"""Times the product beside Z3 on the SMT-LIB cases with products and with quantifiers. Reading is left out."""

import json
import subprocess
from pathlib import Path
from statistics import geometric_mean

from product import CASES, Json, duration, nanos, print_table, read_cases

TIMEOUT = 1


def charge(who: str, case: Json, status: str, time: int) -> float:
    """An undecided case is charged the whole limit. A wrong answer ends the run."""
    if status not in ("unknown", *case["Expect"]["Answers"]):
        raise SystemExit(f"{who} is wrong on {case['Name']}")
    return TIMEOUT * 1e9 if status == "unknown" else time


def ours(cli: Path, file: Path) -> Json:
    words: list[str | Path] = [cli, "solve", file, "--format", "json", "--stats", "--timeout", str(TIMEOUT)]
    return min((json.loads(subprocess.run(words, capture_output=True, check=False).stdout) for _ in range(3)), key=nanos)


def report(cli: Path, peers: Path) -> None:
    rows = []
    for suite in ("products", "quantifiers"):
        cases = read_cases(f"{suite}/expected")
        files = [CASES / suite / case["Name"] for case in cases]
        driver = [peers / "venv/bin/python", Path(__file__).parent / "peers/script_z3.py", str(TIMEOUT), *files]
        lines = subprocess.run(list(map(str, driver)), capture_output=True, check=True).stdout.splitlines()
        own = [(result["Status"], nanos(result)) for result in (ours(cli, file) for file in files)]
        peer = [(result["Status"], result["Nanos"]) for result in map(json.loads, lines)]
        times = {
            who: [charge(who, case, *result) for case, result in zip(cases, results, strict=True)]
            for who, results in (("Omega", own), ("Z3", peer))
        }
        for who, theirs in times.items():
            ratios = [their / our for their, our in zip(theirs, times["Omega"], strict=True)]
            gains = [f"{geometric_mean(ratios):.1f}×", sum(ratio < 1 for ratio in ratios)] if who == "Z3" else ["", ""]
            decided = f"{sum(time < TIMEOUT * 1e9 for time in theirs)}/{len(cases)}"
            rows.append([f"`{suite}`", who, decided, duration(geometric_mean(theirs)), duration(sum(theirs)), *gains])
    print_table(["cases", "solver", "decided", "geometric mean", "total", "Omega's gain", "cases it wins"], rows)
