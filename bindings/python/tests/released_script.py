"""Written against the first release of the package. It is never edited to fit a change."""

import omega_ilp as omega

# Integer questions, for those who use Z3 or SymPy today.
solver = omega.Solver(timeout=1.0)
i, n = solver.ints("i n")
solver.add(0 <= i, i < n, n % 16 == 0)
assert solver.proves(16 * (i // 16) + 15 < n)
with solver.scope():
    solver.add("3i = n + 1")
    answer = solver.check()
    assert answer.status == "sat" and 3 * answer.model[i] == answer.model[n] + 1

# Programs and schedules, as isl users hold them. Anything whose str() is isl text will do.
program = omega.Program.from_isl(
    domain="[n] -> { S[y, x] : 0 < y < n and 0 <= x < n }",
    reads="{ S[y, x] -> A[y - 1, x + 1] }",
    writes="{ S[y, x] -> A[y, x] }",
    original="{ S[y, x] -> [y, x] }",
)
verdict = program.check("{ S[y, x] -> [x, y] }")
assert verdict.legal is False and verdict.witness.array == "A"
assert program.check(verdict.repair()).legal
assert [v.legal for v in program.check_many(["{ S[y, x] -> [y, -x] }", "{ S[y, x] -> [-y, x] }"])] == [True, False]
assert omega.Relation(program.dependences(kind="flow")) == omega.Relation(
    "[n] -> { S[y, x] -> S[y + 1, x - 1] : 0 < y < n - 1 and 0 < x < n }"
)

# The command's JSON, as dictionaries.
nest = {
    "Lo": [0, 0],
    "Hi": [3, 5],
    "Accesses": [{"Array": "A", "Write": True, "Index": [{"Coef": [5, 1], "Const": 0}]}],
}
assert omega.check({"Nest": nest, "Schedule": {"Sizes": [2, 2], "Perm": [0, 2, 1, 3]}}).legal is False
