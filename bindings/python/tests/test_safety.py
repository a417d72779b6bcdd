"""Nothing that Python can pass ends the interpreter. What might is run in a process of its own."""

import functools
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

import omega_ilp as omega

PRELUDE = """
import itertools, os, pickle, signal, threading, time, multiprocessing
import omega_ilp as omega

def stencil(**limits):
    return omega.Program.from_isl("[n] -> { S[y, x] : 0 < y < n and 0 <= x < n }", "{ S[y, x] -> A[y - 1, x + 1] }",
                                  "{ S[y, x] -> A[y, x] }", "{ S[y, x] -> [y, x] }", **limits)

def endless():
    solver = omega.Solver(timeout=None)
    pigeons = solver.ints(f"p{at}" for at in range(40))
    solver.add([(0 <= it) & (it < 39) for it in pigeons], [2 * a != 2 * b for a, b in itertools.combinations(pigeons, 2)])
    return solver
"""


def output_of(script):
    command = [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_deep_and_vast_expressions_on_a_small_stack():
    script = """
    def work():
        for grow in (lambda t: t // 2 + 1, lambda t: abs(t) + t, lambda t: t * t, lambda t: omega.select(t > 0, t, 1)):
            for depth in (300, 990, 3000):
                solver = omega.Solver(timeout=0.2)
                term = x = solver.int("x")
                for _ in range(depth):
                    term = grow(term)
                solver.add(omega.exists(x, term > 0) | (term == 3))
                repr(term), hash(term)
                print(solver.check().status)
        formula = x > 0
        for at in range(20000):
            formula = ~(formula | (x == at)) & (x < at)
        print(solver.check(formula).status)
    threading.stack_size(128 << 10)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    """
    statuses = output_of(script)
    assert len(statuses) == 13 and set(statuses) <= {"sat", "unknown"}


def test_absurd_values_raise(stencil):
    cycle, solver = [], omega.Solver()
    cycle.append(cycle)
    x, stranger = solver.int("x"), omega.Solver().int("x")
    calls = [
        lambda: x + (1 << 10**7),
        lambda: x ** (10**9),
        lambda: x << -1,
        lambda: x + stranger,
        lambda: solver.add(stranger > 0),
        lambda: solver.minimize(stranger),
        lambda: solver.check().model[stranger],
        lambda: omega.exists(stranger, x > 0),
        lambda: omega.exists(x + 1, x > 0),
        lambda: solver.add("(" * 10**5 + "x"),
        lambda: solver.pop(),
        lambda: omega.Solver(timeout=float("nan")),
        lambda: omega.solve({"Vars": cycle}),
        lambda: omega.Relation("{ [" * 10**5),
        lambda: (solver.term(3) ** 65535) ** 65535,
        lambda: functools.reduce(lambda it, _: it | it, range(40), omega.Relation("{ [i] : 0 < i < 9 }")),
        lambda: omega.Relation("{ [i] -> [" + "i, " * 5000 + "i] }").lexmin(),
        lambda: stencil.check([{1: 1, 0: 0}]),
        lambda: stencil.check(omega.Rows([[1, 0], [0, 1]], parallel=[True])),
        lambda: stencil.check(cycle),
        lambda: stencil.check(omega.Rows([[1, 0]], tiles=[0])),
        lambda: stencil.check(omega.Rows([[1, 0]], parallel=[-1])),
        lambda: stencil.check(omega.Rows([[1, 0]], parallel=[2**63])),
        lambda: stencil.check([[1, 0]] * 10**4),
    ]
    for call in calls:
        with pytest.raises(omega.InputError):
            call()


def test_threads_share_a_solver_and_a_program(stencil):
    solver = omega.Solver()
    x = solver.int("x")
    solver.add(x >= 0)

    def work(at):
        y = solver.int(f"y{at % 50}")
        answer = solver.check(y == x + at, "x <= 0")
        return answer.model[y], stencil.check([[at, 1], [1, 0]]).legal

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(-300, 300))) == [(at, at >= 1) for at in range(-300, 300)]


@pytest.mark.parametrize(
    "call",
    [
        "endless().check()",
        "omega.solve(endless().to_dict(), timeout=None)",
        "stencil().check_many(['{ S[y, x] -> [floor(y/7), floor((x + y)/5), y, x] }'] * 10**6)",
    ],
)
def test_ctrl_c_stops_a_long_call_while_other_threads_run(call):
    script = f"""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        {call}
    except KeyboardInterrupt:
        print(stencil().check([[1, 0]]).legal)
    """
    assert output_of(script) == ["True"]


def test_a_fork_beside_a_running_call():
    script = """
    solver, program = endless(), stencil()
    program.check_many([[[1, 0]]] * 99)
    threading.Thread(target=solver.check, daemon=True).start()
    time.sleep(0.1)

    def child(program):
        return solver.check(False).status, program.check_many([[[0, 1]]] * 99)[7]

    with multiprocessing.get_context("fork").Pool(2) as pool:
        for status, verdict in pool.map(child, [program] * 2):
            print(status, verdict.witness.array)
    """
    assert output_of(script) == ["unsat", "A"] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_stays_flat_over_a_million_calls():
    script = """
    solver, program, peaks = omega.Solver(), stencil(), []
    x, y = solver.ints("x y")
    for at in range(500_000):
        solver.check(3 * x == y + at).model[x]
        verdict = program.check([[at % 5, 1], [1, 0]])
        if at % 100 == 0:
            verdict.to_dict(), omega.solve({"Vars": ["x"], "Eq": [[1, at]]}), omega.Relation(f"{{ [{at}] }}").sample()
        if at % 50_000 == 49_999:
            peaks.append(int(open("/proc/self/statm").read().split()[1]))
    print(peaks[-1] / peaks[0])
    """
    assert float(*output_of(script)) < 1.05
