"""Times the Python package beside islpy and z3-solver. Both sides are called from Python, in one process."""

import time
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import islpy as isl
import z3
from product import Json, duration, print_table, read_cases

import omega_ilp as omega


def best_of_five(call: Callable[[], object], expected: object) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter_ns()
        answer = call()
        times.append(time.perf_counter_ns() - start)
        if answer != expected:
            raise SystemExit(f"{call} gave {answer}, not {expected}")
    return min(times)


def as_map(schedule: str) -> isl.UnionMap:
    return isl.Schedule(schedule).get_map() if "domain" in schedule else isl.UnionMap(schedule)


def crosses_a_set(node: isl.ScheduleNode, dependences: isl.UnionMap) -> bool:
    """A tree's map orders the children of a `set`, which may run in any order."""
    children = [node.get_child(at) for at in range(node.n_children())]
    if node.get_type() == isl.schedule_node_type.set:
        prefix = node.get_prefix_schedule_union_map().intersect_domain(node.get_domain())
        open_pairs = dependences.intersect(prefix.apply_range(prefix.reverse()))
        filters = [child.filter_get_filter() for child in children]
        if not all(open_pairs.intersect_domain(it).range().is_subset(it) for it in filters):
            return True
    return any(crosses_a_set(child, dependences) for child in children)


def isl_checker(texts: Json) -> Callable[[str], bool]:
    """Finds the dependences once. A schedule is legal if it maps each to two times that are in order."""
    domain = isl.UnionSet(texts["Domain"]).intersect_params(isl.Set(texts.get("Context", "{ : }")))
    reads, writes, order = (as_map(texts[key]).intersect_domain(domain) for key in ("Reads", "Writes", "Original"))
    conflicts = writes.apply_range(reads.union(writes).reverse()).union(reads.apply_range(writes.reverse()))
    dependences = conflicts.intersect(order.lex_lt_union_map(order)).coalesce()

    def is_legal(text: str) -> bool:
        schedule = as_map(text)
        is_ordered = dependences.is_subset(schedule.lex_lt_union_map(schedule))
        return is_ordered and not ("set:" in text and crosses_a_set(isl.Schedule(text).get_root(), dependences))

    return is_legal


def schedule_times(case: Json) -> list[float]:
    problem = case["Problem"]
    program = omega.Program({"Isl": problem["Isl"]})
    checkers = [lambda text: program.check(text).legal, isl_checker(problem["Isl"])]
    return [best_of_five(partial(it, problem["Schedule"]), case["Expect"]["Legal"]) for it in checkers]


def decide(solver: Any, variables: list[Any], problem: Json) -> Any:
    """The same code builds the system for both."""
    for key in ("Eq", "Ge"):
        for *coefficients, constant in problem.get(key, []):
            total = sum((a * x for a, x in zip(coefficients, variables, strict=True) if a), constant)
            solver.add(total == 0 if key == "Eq" else total >= 0)
    return solver.check()


def system_times(case: Json) -> list[float]:
    problem = case["Problem"]

    def ours() -> str:
        solver = omega.Solver()
        return str(decide(solver, solver.ints(problem["Vars"]), problem).status)

    def theirs() -> str:
        return str(decide(z3.SimpleSolver(), z3.Ints(problem["Vars"]), problem))

    return [best_of_five(it, case["Expect"]["Status"]) for it in (ours, theirs)]


def main() -> None:
    rows = []
    for suite, peer, measure in [
        ("check/isl-programs", "islpy", schedule_times),
        ("solve/dependence", "z3-solver", system_times),
    ]:
        ours, theirs = zip(*map(measure, read_cases(suite)), strict=True)
        typical = [geometric_mean(it) for it in (ours, theirs)]
        gains = [f"{typical[1] / typical[0]:.1f}×", f"{sum(theirs) / sum(ours):.1f}×"]
        rows.append([f"`{suite}`", peer, *map(duration, typical), *gains])
    print_table(["cases", "peer", "Omega", "the peer", "gain", "in total"], rows)


if __name__ == "__main__":
    main()
