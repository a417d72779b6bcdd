"""Searches the skewed and tiled schedules of a stencil, and keeps the legal ones.

for t in range(steps):
    for i in range(1, n - 1):
        for j in range(1, n - 1):
            A[i, j] = (A[i - 1, j + 1] + A[i, j - 1] + A[i + 1, j] + A[i, j + 1]) / 4
"""

from itertools import product

import omega_ilp as omega

seidel = omega.Program.from_isl(
    domain="[steps, n] -> { S[t, i, j] : 0 <= t < steps and 0 < i < n - 1 and 0 < j < n - 1 }",
    reads="{ S[t, i, j] -> A[i - 1, j + 1]; S[t, i, j] -> A[i, j - 1]; S[t, i, j] -> A[i + 1, j]; S[t, i, j] -> A[i, j + 1] }",
    writes="{ S[t, i, j] -> A[i, j] }",
    original="{ S[t, i, j] -> [t, i, j] }",
)

# Each candidate runs by (t, at + i, bt + ci + j), in tiles.
candidates = {
    (a, b, c, size): omega.Rows([[1, 0, 0], [a, 1, 0], [b, c, 1]], tiles=[size] * 3)
    for a, b, c, size in product(range(4), range(4), range(4), (8, 16, 32))
}
verdicts = dict(zip(candidates, seidel.check_many(candidates.values()), strict=True))
legal = [key for key, verdict in verdicts.items() if verdict.legal]
print(f"{len(legal)} of {len(candidates)} schedules are legal")


def cost(key: tuple[int, int, int, int]) -> tuple[int, int]:
    """Put your own model or a measurement here. This one likes little skew, and then large tiles."""
    *skews, size = key
    return sum(skews), -size


print("the best is", candidates[min(legal, key=cost)].rows)
print("without a skew:", verdicts[0, 0, 0, 32])
