//! The least value of a term.
//!
//! To minimise `x` under `x >= 7 or x = 2`, take any point, say `x = 9`, and the case that it lies in,
//! `x >= 7`. Either that case has a ray along which `x` falls, and there is no minimum, or doubling and
//! halving steps find its least value, 7. Then ask for a point with `x < 7`, until there is none.
//!
//! With products, a case is made linear by fixing some factors. That may gain little at a time, so the next point is asked
//! to be much better, and only then just better.

use crate::solve::cases::circuit::Circuit;
use crate::solve::products;
use crate::{Evidence, Int, Model, Ray, Solver, Stop, System, Term, system::Rows};

/// A term with products that still falls after this many points may fall for ever along a curve, which is no ray.
const MAX_POINTS: usize = 128;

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
        self.question(|solver| solver.least(system, &term.into())).map_or_else(Optimum::Unknown, |(least, _)| least)
    }

    /// As [`Solver::minimize`], with a certificate that nothing is less, or a [`Ray`]. For a maximum, negate the term.
    ///
    /// ```
    /// # #[cfg(feature = "sat")] {
    /// use omega::{Evidence, Solver, System};
    ///
    /// let mut system = System::new();
    /// let x = system.var("x");
    /// system.require(x.at_least(7).or(x.equals(2)));
    ///
    /// let Evidence::Least(least, _, certificate) = Solver::default().certify_minimum(&system, x) else { panic!() };
    /// assert_eq!(certificate.check_bound(&system, &x.into(), &least), Ok(()));
    /// # }
    /// ```
    pub fn certify_minimum(&mut self, system: &System, term: impl Into<Term>) -> Evidence {
        self.question(|solver| solver.least_with_evidence(system, &term.into())).unwrap_or_else(Evidence::Unknown)
    }

    fn least_with_evidence(&mut self, system: &System, term: &Term) -> Result<Evidence, Stop> {
        if system.has_quantifier() || term.has_quantifier() {
            return Err(Stop::Quantifier);
        }
        let (mut better, mut best) = (system.clone(), None);
        match self.least(system, term)? {
            (Optimum::Unbounded(model), direction) => {
                let ray = Ray::new(model.0.clone(), direction);
                return ray.check(system, term).map(|()| Evidence::Unbounded(model, ray)).map_err(|_| Stop::Unverified);
            }
            (Optimum::Attained(least, model), _) => {
                better.require(term.less_than(&least));
                best = Some((least, model));
            }
            (Optimum::Unsat | Optimum::Unknown(_), _) => {}
        }
        match (self.certify(&better), best) {
            (Evidence::Unsat(certificate), Some((least, model))) => Ok(Evidence::Least(least, model, certificate)),
            (evidence @ (Evidence::Unsat(_) | Evidence::Unknown(_)), _) => Ok(evidence),
            _ => Err(Stop::Unverified),
        }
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

    /// The optimum, and a direction if it is unbounded.
    fn least(&mut self, system: &System, term: &Term) -> Result<(Optimum, Vec<Int>), Stop> {
        let vars = system.var_count().max(term.var_count());
        let ((system, _), term) = (self.without_quantifiers(system, &[], vars)?, self.term_without_quantifiers(term)?);
        let mut circuit = Circuit::of(&system, vars.max(system.var_count()), self.meter())?;
        let objective = circuit.affine(&term, self.meter())?;
        let (roots, is_linear) = (circuit.roots.clone(), circuit.origins.is_empty());
        let (mut best, mut stride, mut points) = (Optimum::Unsat, Int::ONE, 0);
        loop {
            let asked = circuit.roots.len();
            if let Optimum::Attained(value, _) = &best {
                let better = circuit.atom(&(-&objective + (value - &stride)));
                circuit.roots.push(better);
            }
            let finding = products::search(&mut self.rows, &mut circuit, &[])?;
            // Later roots define the variables that the search for laws has made, and must stay.
            if matches!(best, Optimum::Attained(..)) {
                circuit.roots.remove(asked);
            }
            let mut point = match finding {
                Ok(point) => point,
                Err(_) if stride == 1 => return Ok((best, Vec::new())),
                Err(_) => {
                    stride = stride.quotient(&4.into());
                    continue;
                }
            };
            let (atoms, mut direction) = (circuit.case_of(&roots, &point)?, None);
            for commonest in [true, false].into_iter().take(if is_linear { 1 } else { 2 }) {
                let rows = products::pin::linear_case(&circuit, &atoms, &point, commonest);
                direction = self.falling_direction(&rows, &objective, circuit.vars)?;
                if direction.is_some() {
                    break;
                }
                point = self.descend(rows, &objective, point)?;
            }
            let value = objective.evaluate(&point).ok_or(Stop::Unverified)?;
            if !system.holds_at(&point) || term.evaluate(&point).as_ref() != Some(&value) {
                return Err(Stop::Unverified);
            }
            point.truncate(vars);
            if let Some(direction) = direction {
                return Ok((Optimum::Unbounded(Model(point)), direction[..vars].to_vec()));
            }
            if !is_linear && matches!(best, Optimum::Attained(..)) {
                (stride, points) = (stride * 4, points + 1);
            }
            if points > MAX_POINTS {
                return Err(products::give_up(&mut self.rows, &circuit, objective.vars().last().map(|(var, _)| *var)));
            }
            best = Optimum::Attained(value, Model(point));
        }
    }

    /// A direction that lowers the objective and no row.
    fn falling_direction(&mut self, rows: &Rows, objective: &Term, vars: usize) -> Result<Option<Vec<Int>>, Stop> {
        let mut cone = Rows::default();
        rows.iter().for_each(|row| cone.push(row.terms.iter().cloned(), Int::ZERO, row.is_equality));
        push_at_most(&mut cone, objective, objective.constant() - 1);
        self.rows.solve(&cone, vars)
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
