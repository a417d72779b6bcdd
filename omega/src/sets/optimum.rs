//! The least value of a term.
//!
//! To minimise `x` under `x >= 7 or x = 2`, take any point, say `x = 9`, and the case that it lies in,
//! `x >= 7`. Either that case has a ray along which `x` falls, and there is no minimum, or doubling and
//! halving steps find its least value, 7. Then ask for a point with `x < 7`, until there is none.

use crate::solve::cases::{self, circuit::Circuit};
use crate::{Int, Model, Solver, Stop, System, Term, system::Rows};

/// The answer to a question about a least or greatest value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Optimum<T = Int> {
    /// The best value, and a point that reaches it.
    Attained(T, Model),
    /// There is no best value. Here is some point.
    Unbounded(Model),
    /// The system has no point.
    Unsat,
    /// A limit ended the search.
    Unknown(Stop),
}

impl Solver {
    /// The least value of a term over the system's points.
    ///
    /// ```
    /// use omega::{Optimum, Solver, System};
    ///
    /// let mut system = System::new();
    /// let [x, y] = system.vars(["x", "y"]);
    /// system.require((3 * x).equals(7 * y + 1).and(y.at_least(0)));
    ///
    /// let mut solver = Solver::default();
    /// assert!(matches!(solver.minimize(&system, x), Optimum::Attained(least, _) if least == 5));
    /// assert!(matches!(solver.maximize(&system, x), Optimum::Unbounded(_)));
    /// ```
    pub fn minimize(&mut self, system: &System, term: impl Into<Term>) -> Optimum {
        self.question(|solver| solver.least(system, &term.into())).unwrap_or_else(Optimum::Unknown)
    }

    /// The greatest value of a term over the system's points.
    pub fn maximize(&mut self, system: &System, term: impl Into<Term>) -> Optimum {
        match self.minimize(system, -term.into()) {
            Optimum::Attained(least, model) => Optimum::Attained(-least, model),
            other => other,
        }
    }

    /// The lexicographic minimum: the least first term, then among those points the least second, and so on.
    pub fn lexmin(&mut self, system: &System, terms: &[Term]) -> Optimum<Vec<Int>> {
        self.question(|solver| {
            let (mut system, mut values) = (system.clone(), Vec::new());
            loop {
                let term = terms.get(values.len()).unwrap_or(const { &Term::ZERO });
                match solver.minimize(&system, term) {
                    Optimum::Attained(least, model) => {
                        system.require(term.equals(&least));
                        values.extend((values.len() < terms.len()).then_some(least));
                        if values.len() == terms.len() {
                            return Optimum::Attained(values, model);
                        }
                    }
                    Optimum::Unbounded(model) => return Optimum::Unbounded(model),
                    Optimum::Unsat => return Optimum::Unsat,
                    Optimum::Unknown(stop) => return Optimum::Unknown(stop),
                }
            }
        })
    }

    fn least(&mut self, system: &System, term: &Term) -> Result<Optimum, Stop> {
        let vars = system.var_count().max(term.var_count());
        let mut circuit = Circuit::of(system, vars, self.meter())?;
        let objective = circuit.affine(term, self.meter())?;
        let roots = circuit.roots.clone();
        let mut best = Optimum::Unsat;
        while let Ok(point) = cases::search(&mut self.rows, &circuit, &[])? {
            let rows = circuit.rows(&circuit.case_of(&roots, &point)?);
            let unbounded = self.falls_for_ever(&rows, &objective, circuit.vars)?;
            let mut point = if unbounded { point } else { self.descend(rows, &objective, point)? };
            let value = objective.evaluate(&point).ok_or(Stop::Unverified)?;
            point.truncate(vars);
            if !system.holds_at(&point) || term.evaluate(&point).as_ref() != Some(&value) {
                return Err(Stop::Unverified);
            }
            if unbounded {
                return Ok(Optimum::Unbounded(Model(point)));
            }
            let better = !circuit.atom(&(&objective - &value));
            circuit.roots.push(better);
            best = Optimum::Attained(value, Model(point));
        }
        Ok(best)
    }

    /// Whether some direction lowers the objective and no row.
    fn falls_for_ever(&mut self, rows: &Rows, objective: &Term, vars: usize) -> Result<bool, Stop> {
        let mut cone = Rows::default();
        rows.iter().for_each(|row| cone.push(row.terms.iter().cloned(), Int::ZERO, row.is_equality));
        push_at_most(&mut cone, objective, objective.constant() - 1);
        Ok(self.rows.solve(&cone, vars)?.is_some())
    }

    /// The best point of rows over which the objective has a least value.
    fn descend(&mut self, mut rows: Rows, objective: &Term, mut best: Vec<Int>) -> Result<Vec<Int>, Stop> {
        let (mut stride, mut too_low): (Int, Option<Int>) = (Int::ONE, None);
        loop {
            let value = objective.evaluate(&best).ok_or(Stop::Unverified)?;
            let goal = match &too_low {
                None => &value - &stride,
                Some(low) if low + 1 == value => return Ok(best),
                Some(low) => (low + value).quotient(&2.into()),
            };
            let mark = rows.mark();
            push_at_most(&mut rows, objective, goal.clone());
            match self.rows.solve(&rows, best.len())? {
                Some(point) => best = point,
                None => too_low = Some(goal),
            }
            rows.rewind(mark);
            stride *= 4;
        }
    }
}

fn push_at_most(rows: &mut Rows, term: &Term, limit: Int) {
    rows.push(term.vars().iter().map(|(var, a)| (var.0, -a)), limit - term.constant(), false);
}
