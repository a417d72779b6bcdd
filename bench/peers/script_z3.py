"""Times z3 on SMT-LIB scripts. Only asserting and checking are timed.

Usage: script_z3.py TIMEOUT_SECONDS FILE...

It prints {"Status", "Nanos"} for each file: the best of three runs of each of z3's two solvers, the one that it picks for
the logic and its core alone. Reading the script and making the solver are not timed.
"""

import json
import sys
import time

import z3  # type: ignore[import-not-found]


def run(path: str, is_core: bool, timeout: float) -> tuple[int, str]:
    context = z3.Context()
    formulas = z3.parse_smt2_file(path, ctx=context)
    solver = z3.SimpleSolver(ctx=context) if is_core else z3.Solver(ctx=context)
    solver.set(timeout=int(timeout * 1000))
    solver.assertions()  # z3 builds a solver on first use.
    start = time.perf_counter_ns()
    solver.add(formulas)
    status = str(solver.check())
    return int(timeout * 1e9) if status == "unknown" else time.perf_counter_ns() - start, status


def main() -> None:
    timeout = float(sys.argv[1])
    for path in sys.argv[2:]:
        runs = []
        for is_core in (False, True):
            runs.append(run(path, is_core, timeout))
            runs += [run(path, is_core, timeout) for _ in range(2 if runs[-1][1] != "unknown" else 0)]
        nanos, status = min(runs)
        print(json.dumps({"Status": status, "Nanos": nanos}), flush=True)


if __name__ == "__main__":
    main()
