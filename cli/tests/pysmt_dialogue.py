"""Dialogues with the real pySMT client. Usage: pysmt_dialogue.py PATH_OF_OMEGA_CLI."""

import sys
import unittest

from pysmt.environment import reset_env
from pysmt.exceptions import SolverReturnedUnknownResultError, UnknownSolverAnswerError
from pysmt.logics import QF_LIA
from pysmt.shortcuts import (
    GE,
    LE,
    LT,
    AllDifferent,
    And,
    Equals,
    ExactlyOne,
    Iff,
    Implies,
    Int,
    Ite,
    Not,
    Solver,
    Symbol,
)
from pysmt.typing import INT, REAL


def omega(*flags, **options):
    command = [sys.argv[1], "solve", "--input", "smt2", *flags, "-"]
    environment = reset_env()
    environment.enable_infix_notation = True
    environment.factory.add_generic_solver("omega", command, [QF_LIA])
    return Solver(name="omega", logic=QF_LIA, **options)


def integers(*names):
    return [Symbol(name, INT) for name in names]


class Dialogue(unittest.TestCase):
    def test_a_model_has_the_only_solution(self):
        with omega(random_seed=7) as solver:
            x, y, debt = integers("x", "y'", "the debt")
            p = Symbol("p")
            solver.add_assertion(And(Equals(x + y, Int(19)), Equals(13 * x + 7 * y, Int(181))))
            solver.add_assertion(And(Iff(p, LT(x, y)), Equals(debt, Ite(p, x - y, y - x) * 10**30)))
            self.assertTrue(solver.solve())
            model = solver.get_model()
            self.assertEqual([model.get_py_value(it) for it in (x, y, p, debt)], [8, 11, True, -3 * 10**30])

    def test_levels_take_their_declarations_with_them(self):
        with omega() as solver:
            x, y = integers("x", "y")
            solver.add_assertion(GE(x, Int(0)))
            for bound, has_model in [(0, False), (2, True), (1, False)]:
                solver.push()
                solver.add_assertion(And(LT(x, y), LT(y, Int(bound))))
                self.assertEqual(solver.solve(), has_model)
                solver.pop()
            self.assertTrue(solver.is_valid(Implies(LT(x, Int(1)), Equals(x, Int(0)))))
            self.assertTrue(solver.is_unsat(Equals(2 * x, 2 * y + 1)))
            self.assertTrue(solver.is_sat(LT(y, x)))

    def test_names_are_used_again_after_a_reset(self):
        with omega() as solver:
            x, y = integers("x", "y")
            solver.add_assertion(And(LT(x, y), LT(y, x)))
            self.assertFalse(solver.solve())
            solver.reset_assertions()
            solver.add_assertion(Equals(3 * x, Int(12)))
            self.assertTrue(solver.solve())
            self.assertEqual(solver.get_model().get_py_value(x), 4)

    def test_pigeons_and_choices(self):
        with omega(generate_models=False) as solver:
            pigeons = integers(*"abcd")
            for holes in (3, 4):
                housed = And(And(LE(Int(1), it), LE(it, Int(holes))) for it in pigeons)
                self.assertEqual(solver.is_sat(And(housed, AllDifferent(pigeons))), holes == 4)
            p, q, r = map(Symbol, "pqr")
            self.assertTrue(solver.is_valid(Implies(And(ExactlyOne(p, q, r), Not(p), Not(q)), r)))

    def test_the_dialogue_goes_on_after_unknown_and_after_an_error(self):
        with omega("--max-steps", "1") as solver:
            x, y = integers("x", "y")
            solver.add_assertion(Not(Equals(x, y)))
            self.assertRaises(SolverReturnedUnknownResultError, solver.solve)
            with self.assertRaisesRegex(UnknownSolverAnswerError, "Real"):
                solver.add_assertion(LT(Symbol("a", REAL), Symbol("b", REAL)))
            solver.push()


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], warnings="ignore")
