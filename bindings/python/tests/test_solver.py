"""Terms and formulas mean what the same Python means on integers."""

import itertools
import operator
import random

import numpy
import pytest
import sympy

import omega_ilp as omega

BOX = range(-4, 5)


def expression(dice, depth):
    """A function that works alike on ints and on terms."""
    if depth == 0:
        constant = dice.randint(-7, 7)
        return dice.choice([lambda x, y: x, lambda x, y: y, lambda x, y: x * 0 + constant])
    a, b, k = expression(dice, depth - 1), expression(dice, depth - 1), dice.choice([-5, -2, 2, 3])
    rule = dice.choice(
        [
            operator.add,
            operator.sub,
            operator.mul,
            lambda a, b: a // k,
            lambda a, b: a % k,
            lambda a, b: a // (2 * b + 1),
            lambda a, b: k % (2 * b + 1),
            lambda a, b: abs(a) - (b >> 1),
            lambda a, b: (a << 2) + k * b**2,
        ]
    )
    return lambda x, y: rule(a(x, y), b(x, y))


@pytest.mark.parametrize("seed", range(150))
def test_answers_agree_with_enumeration(seed):
    dice = random.Random(seed)
    f, g = expression(dice, 2), expression(dice, 2)
    compare = dice.choice([operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge])
    solver = omega.Solver()
    x, y = solver.ints("x, y")
    solver.add("-4 <= x <= 4", -4 <= y, y <= 4, compare(f(x, y), g(x, y)))
    points = [point for point in itertools.product(BOX, BOX) if compare(f(*point), g(*point))]
    answer = solver.check(proof=seed % 2 == 0)
    assert bool(answer) == bool(points)
    assert answer.proof is None or answer.verify()
    if points:
        point = answer.model[x], answer.model["y"]
        assert point in points and answer.model[f(x, y)] == f(*point)
        assert solver.maximize(g(x, y)).optimum == max(g(*point) for point in points)


def test_scopes_cores_and_projections():
    solver = omega.Solver()
    x, y = solver.ints("x y")
    solver.add(x < y)
    with pytest.raises(KeyError), solver.scope():
        solver.add(False)
        solver.push()
        assert solver.check() == "unsat"
        raise KeyError
    assert solver.core(y <= 4, x != 0, x >= 4) == [y <= 4, x >= 4]
    assert solver.core(x > 0) is None
    solver.add(x == 3 * solver.int("k"), y < 3)
    assert solver.proves(solver.project([x]) == (x <= 0) & (x % 3 == 0)) is True
    assert (solver.minimize(x).status, solver.minimize(x).optimum) == ("sat", None)
    assert solver.proves(omega.forall(x, omega.exists(y, y > x))) is True
    assert solver.proves(x == 0) is False


def test_proofs_cover_choices_odd_names_and_optima():
    solver = omega.Solver()
    a, b, c = solver.ints(["x[0]", "_0", "and"])
    solver.add(a >= 3, b == omega.select(a > 5, a, 2 * a), c == omega.maximum(a, b, 0))
    answer = solver.minimize(c, proof=True)
    assert answer.optimum == answer.model["and"] == 6
    assert "Optimum" in answer.verify()["Certified"]
    forged = answer.proof.to_dict() | {"Optimum": 7}
    assert omega.verify(answer.problem, forged).holds is False


def test_what_is_neither_true_nor_false_raises():
    solver = omega.Solver(max_steps=1)
    i, n = solver.ints("i n")
    with pytest.raises(TypeError, match=r"\(0 <= i\) & \(i < n\)"):
        solver.add(0 <= i < n)
    for slip in (lambda: i == 1.5, lambda: i / 2, lambda: i * 0.5, lambda: bool(i), lambda: solver.add(i)):
        with pytest.raises(TypeError):
            slip()
    with pytest.raises(ZeroDivisionError):
        i % 0
    solver.add("27 <= 11i + 13n <= 45", "-10 <= 7i - 9n <= 4")
    for undecided in (solver.check(), solver.proves(i > 9), omega.solve(solver.to_dict(), max_steps=1)):
        with pytest.raises(omega.UndecidedError, match="step limit"):
            bool(undecided)


def test_bad_input_names_its_place():
    solver = omega.Solver()
    solver.int("rows")
    with pytest.raises(omega.InputError, match="column 5: unknown variable `row`; did you mean `rows`"):
        solver.add("rows > 0", "1 + row > 0")
    assert not solver.constraints
    with pytest.raises(ValueError, match=r"Ge\[1\]"):
        omega.solve({"Vars": ["x"], "Ge": [[1, 0], [1]]})
    with pytest.raises(omega.InputError, match="did you mean `Proof`"):
        omega.solve({"Vars": []}, prof=True)


def test_integers_have_any_length_and_any_type():
    solver, vast = omega.Solver(), -(10**6000) - 1
    x = solver.int("x")
    solver.add(numpy.int32(7) * x == 7 * vast, numpy.int64(3) > x)
    assert solver.check().model[x] == vast and "1000" in repr(solver.check())
    assert omega.solve({"Vars": ["x"], "Eq": [[1, -vast]], "Ge": numpy.array([[-1, 0]])}).model == {"x": vast}
    with pytest.raises(omega.InputError, match="not exact"):
        omega.solve({"Vars": ["x"], "Eq": [[1, 1e30]]})


def test_sympy_agrees_with_substitution():
    i, j = sympy.symbols("i j", integer=True)
    n = sympy.Symbol("n", integer=True, positive=True)
    expressions = [
        sympy.floor(i / 4 + j / 6 + sympy.Rational(1, 2)),
        sympy.ceiling((i - j) / n) + sympy.floor(i / n + j / (n + 1)),
        sympy.Mod(i * j, n) - sympy.Mod(i, -3) + sympy.ceiling(sympy.Mod(i / 2, 3)),
        sympy.Min(i, j, 2) * sympy.Max(i, n) + sympy.Abs(j) ** 3 - sympy.sign(i),
        sympy.Piecewise((i, i / 2 > j), (j, sympy.Eq(i, j) | ~(n < 2)), (0, True)),
    ]
    for source, point in itertools.product(expressions, itertools.product((-5, 0, 3), (-4, 3), (1, 4))):
        solver = omega.Solver()
        solver.add(sympy.Eq(*pair) for pair in zip((i, j, n), point))
        term = solver.term(source)
        assert solver.check().model[term] == source.subs(dict(zip((i, j, n), point)))


def test_sympy_assumptions_are_kept_and_the_rest_is_named():
    solver, n = omega.Solver(), sympy.Symbol("n", positive=True, even=True)
    with solver.scope():
        term = solver.term(n / 2)
    assert solver.proves(term >= 1) is True
    x = sympy.Symbol("x", integer=True)
    solver.int("own")
    with pytest.raises(omega.InputError, match="already has"):
        solver.proves(sympy.Symbol("own", positive=True) > 7)
    with pytest.raises(TypeError, match="Eq"):
        solver.proves(x != n)
    for source in (x / 2, sympy.sqrt(x), x + 0.5, 1 / x > 0, sympy.Symbol("n"), sympy.Symbol("r", integer=False)):
        with pytest.raises(omega.InputError):
            solver.from_sympy(source)
