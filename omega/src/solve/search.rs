//! The Omega test, with guards against its worst cases. One implementation serves every word size.
//!
//! To decide `2x = 3y + 1, 0 <= x + y <= 2`: mod-hat solves the equality as `x = 3σ + 2, y = 2σ + 1`;
//! the other row normalises to `σ >= 0` and `σ <= -1`; those contradict. Had a value been left for σ,
//! undoing the steps in reverse would have given `x` and `y`.
//!
//! [`Engine::search`] runs the exact steps (`normalise`, `equality`, `shadow`) until none is left. The
//! pure test goes on with the dark and grey shadows (`splinter`), and the guarded one with `guard`.

use super::engine::problem::{Bound, Problem, is_equality};
use super::engine::{Context, Engine, Goal, OrHalt, Scratch, record::Fact, word::Word};
use crate::{Int, system::Rows};

impl<'a, W: Word> Engine<'a, W> {
    /// A point that satisfies the rows, or `Halt::Empty`.
    pub fn run(
        mem: &'a mut Scratch<W>,
        context: &'a mut Context,
        rows: &Rows,
        vars: usize,
        goal: Goal,
    ) -> OrHalt<Vec<Int>> {
        mem.terms.clear();
        mem.trail.clear();
        mem.kept.clear();
        mem.values.clear();
        mem.values.resize(vars, W::default());
        let (records, has_tried_shadows) = (goal == Goal::Record, goal == Goal::AnswerByGuards);
        if records {
            context.record.reset(rows.len());
        }
        let mut engine = Self { mem, context, records, depth: 0, has_tried_shadows, trial: None };
        let mut problem = engine.mem.spare_problems.pop().unwrap_or_default();
        problem.reset(vars);
        let outcome = engine.load(&mut problem, rows).and_then(|()| {
            if engine.guarded() && engine.try_ends(&problem)? { Ok(()) } else { engine.search(&mut problem, 0) }
        });
        engine.mem.spare_problems.push(problem);
        outcome.map(|()| engine.mem.values.iter().map(W::to_int).collect())
    }

    fn load(&mut self, problem: &mut Problem<W>, rows: &Rows) -> OrHalt {
        for (number, row) in rows.iter().enumerate() {
            let start = self.mem.terms.len();
            for (var, coefficient) in row.terms {
                self.mem.terms.push((*var, W::from_int(coefficient)?));
            }
            let constant = W::from_int(row.constant)?;
            let mut fact = Fact::new(number);
            let upper = match row.is_equality {
                true => Some(Bound { constant: constant.negated()?, fact: self.sum([(fact, &W::from(-1))]) }),
                false => None,
            };
            // A checker divides sums by their gcd, but not input rows.
            if self.records && self.content(start)? != W::from(1) {
                fact = self.sum([(fact, &W::from(1))]);
            }
            self.add_row(problem, start, [Some(Bound { constant, fact }), upper])?;
        }
        Ok(())
    }

    /// Leaves a point of the problem in `values`, and the problem itself in no useful state.
    /// `reductions` counts the lattice reductions that led here.
    pub fn search(&mut self, problem: &mut Problem<W>, reductions: usize) -> OrHalt {
        let mark = self.mem.trail.len();
        self.simplify(problem)?;
        if problem.rows.is_empty() {
            self.settle(problem)?;
        } else if self.guarded() && self.trial.is_none() {
            self.guard(problem, reductions)?;
        } else {
            self.shadows(problem, reductions)?;
        }
        self.lift_exact(mark)
    }

    /// Takes every step that loses no point and invents none.
    pub fn simplify(&mut self, problem: &mut Problem<W>) -> OrHalt {
        loop {
            self.eliminate_equalities(problem)?;
            if problem.rows.is_empty() {
                return Ok(());
            }
            if !(self.project_exactly(problem)? || (self.guarded() && self.propagate(problem)?)) {
                return Ok(());
            }
        }
    }

    fn eliminate_equalities(&mut self, problem: &mut Problem<W>) -> OrHalt {
        loop {
            if let Some(var) = problem.fixed.pop() {
                if is_equality(&problem.bounds[var as usize])
                    && let Some(equality) = self.take_bounds(problem, var)
                {
                    self.substitute(problem, equality, var)?;
                }
                continue;
            }
            let Some(at) = self.easiest_equality(problem)? else { return Ok(()) };
            let equality = problem.rows.swap_remove(at);
            if self.guarded() && self.split_digits(problem, &equality)? {
                continue;
            }
            if !(self.guarded() && self.triangulate(problem, &equality)?) {
                self.solve_equality(problem, equality)?;
            }
        }
    }
}
