"""Times the product beside its peers on the reference cases. Each side times itself, without reading input."""

import json
import subprocess
from pathlib import Path
from statistics import geometric_mean, median

import chart
from product import CASES, Json, best_of_three, duration, nanos, print_table, read_cases

ISL = {"isl (imath)": "isl", "isl (GMP)": "isl_gmp"}
SOLVERS = ISL | {"MLIR Presburger": "mlir", "Yices": "yices", "Z3": "z3"}

# Each file of cases, with its peers and the seconds that one problem may take.
SUITES = {
    "solve/dependence": (SOLVERS, 10),
    "solve/hard": (SOLVERS, 1),
    "check/nests-large": (ISL, 10),
    "check/programs": (ISL, 10),
    "check/search": (ISL, 10),
}


def answers(result: Json) -> list[object]:
    return [it.get("Status", it.get("Legal")) for it in result.get("Results", [result])]


def charge(who: str, case: Json, result: Json, time: int, limit: float) -> float:
    """The time of a decided case, and the whole limit for an undecided one. A wrong answer ends the run."""
    if any(answer in (None, "unknown") for answer in answers(result)):
        return limit
    if answers(result) != answers(case["Expect"]):
        raise SystemExit(f"{who} is wrong on {case['Name']}")
    return min(max(time, 1), limit)


def measure(cli: Path, peers: Path, suite: str) -> dict[str, list[float]]:
    (drivers, timeout), command, cases = SUITES[suite], suite.split("/")[0], read_cases(suite)
    results = best_of_three(cli, command, [case["Problem"] for case in cases], timeout)
    times = {"Omega": [charge("Omega", *it, nanos(it[1]), timeout * 1e9) for it in zip(cases, results, strict=True)]}
    for name, driver in drivers.items():
        words: list[str | Path] = [peers / f"{command}_{driver}", CASES / f"{suite}.jsonl", str(timeout)]
        lines = subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()
        pairs = zip(cases, map(json.loads, lines), strict=True)
        times[name] = [charge(name, case, result, result["Nanos"], timeout * 1e9) for case, result in pairs]
    return times


def report(cli: Path, peers: Path, chart_path: Path) -> None:
    rows, bars, losses = [], [], []
    for suite, (_, timeout) in SUITES.items():
        times = measure(cli, peers, suite)
        ours = times["Omega"]
        bests = {
            "the faster isl of each case": [min(column) for column in zip(*(times[name] for name in ISL), strict=True)],
            "the fastest peer of each case": [min(column[1:]) for column in zip(*times.values(), strict=True)],
        }
        for name, theirs in (times | dict(list(bests.items())[: 1 if len(times) == 3 else 2])).items():
            ratios = [their / our for their, our in zip(theirs, ours, strict=True)]
            decided = f"{sum(time < timeout * 1e9 for time in theirs)}/{len(ours)}"
            gains = [f"{geometric_mean(ratios):.1f}×", f"{sum(theirs) / sum(ours):.1f}×", sum(it < 1 for it in ratios)]
            costs = [duration(geometric_mean(theirs)), duration(sum(theirs))]
            rows.append([f"`{suite}`", name, decided, *costs, *(gains if name != "Omega" else [""] * 3)])
            if name in times and name != "Omega":
                bars.append((suite, name, geometric_mean(ratios)))
        for case, column in zip(read_cases(suite), zip(*times.values(), strict=True), strict=True):
            if min(column) < column[0]:
                winner = list(times)[column.index(min(column))]
                losses.append((column[0] / min(column), f"`{suite}` {case['Name']}", winner, column[0], min(column)))
    heads = ["cases", "solver", "decided", "geometric mean", "total", "Omega's gain", "in total", "cases it wins"]
    print_table(heads, rows)
    worst = sorted(losses, reverse=True)
    print_table(
        ["case", "fastest", "its time", "Omega's"], [[a, b, duration(d), duration(c)] for _, a, b, c, d in worst]
    )
    chart_path.write_text(chart.bars(bars))


def report_races(cli: Path) -> None:
    cases = read_cases("race/launches") + read_cases("race/third-instance")
    results = best_of_three(cli, "race", [case["Problem"] for case in cases], 10)
    times = {case["Name"]: nanos(result) for case, result in zip(cases, results, strict=True)}
    print_table(
        ["launch", "time"], [[name, duration(time)] for name, time in sorted(times.items(), key=lambda it: it[1])]
    )
    print(f"{len(times)} launches: median {duration(median(times.values()))}, most {duration(max(times.values()))}\n")


def report_steps(cli: Path) -> None:
    """How many systems of each file take each of the costly steps, by default."""
    steps, rows = ["DarkShadows", "Splinters", "Relaxations", "Reductions"], []
    for suite in sorted(f"solve/{file.stem}" for file in (CASES / "solve").glob("*.jsonl")):
        results = best_of_three(cli, "solve", [case["Problem"] for case in read_cases(suite)], 10)
        counts = [sum(result["Stats"]["Counts"][step] > 0 for result in results) for step in steps]
        rows.append([f"`{suite}`", len(results), *counts])
    print_table(["cases", "systems", "a dark shadow", "a splinter", "the simplex", "a reduction"], rows)
