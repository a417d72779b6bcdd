"""Proves that a tiled kernel needs no mask, for every size that its blocks divide."""

import omega_ilp as omega

solver = omega.Solver()
rows, columns, stride, block_row, block_column, i, j = solver.ints("rows columns stride block_row block_column i j")
BLOCK = 64

# The grid is cdiv(rows, BLOCK) by cdiv(columns, BLOCK).
solver.add(0 <= block_row, block_row < (rows + BLOCK - 1) // BLOCK, 0 <= i, i < BLOCK)
solver.add(0 <= block_column, block_column < (columns + BLOCK - 1) // BLOCK, 0 <= j, j < BLOCK)
row, column = BLOCK * block_row + i, BLOCK * block_column + j
mask = (row < rows) & (column < columns)

answer = solver.check(~mask)
print("in general the mask is needed:", {name: answer.model[name] for name in ("rows", "columns", "i", "j")})

solver.add(rows % BLOCK == 0, columns % BLOCK == 0, stride >= columns)
assert solver.proves(mask)
print("with whole blocks it can be dropped")

# The flat offset stays in its buffer too, though it multiplies two unknowns. This time, keep the proof and check it.
answer = solver.check(row * stride + column >= rows * stride, proof=True)
assert answer.status == "unsat" and answer.verify()
print("and the offset is in bounds, with a checked proof")
