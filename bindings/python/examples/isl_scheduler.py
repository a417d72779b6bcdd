"""Checks the schedule that isl's scheduler finds, and catches the one that it finds from too few dependences."""

import islpy as isl

import omega_ilp as omega

domain = isl.UnionSet("[T, n] -> { Smooth[t, i] : 0 <= t < T and 0 < i < n; Copy[t, i] : 0 <= t < T and 0 < i < n }")
jacobi = omega.Program.from_isl(
    domain=domain,
    reads=isl.UnionMap("{ Smooth[t, i] -> A[k] : i - 1 <= k <= i + 1; Copy[t, i] -> B[i] }"),
    writes=isl.UnionMap("{ Smooth[t, i] -> B[i]; Copy[t, i] -> A[i] }"),
    original=isl.UnionMap("{ Smooth[t, i] -> [t, 0, i]; Copy[t, i] -> [t, 1, i] }"),
)


def schedule(dependences: str) -> isl.Schedule:
    relation = isl.UnionMap(dependences)
    constraints = isl.ScheduleConstraints.on_domain(domain).set_validity(relation).set_coincidence(relation)
    return constraints.compute_schedule()


verdict = jacobi.check(schedule(jacobi.dependences()))
print(verdict)
assert verdict.legal and verdict.coincident_holds and verdict.permutable_holds

# A classic slip: the scheduler hears only of the writes.
slip = jacobi.check(schedule(jacobi.dependences(kind="output")))
print(slip)
assert slip.legal is False
