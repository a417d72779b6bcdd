//! Decides systems with conditions, by splitting into cases only as far as it must.
//!
//! In `x >= 5 and (x <= 2 or y = x) and y <= 3` a SAT solver picks a case, say `x <= 2`. The arithmetic
//! refutes it and names the bounds that clash, so no case with both is tried again. The other case goes
//! the same way, and none is left. The formula is never expanded to a list of all its cases.

pub(crate) mod circuit;
#[cfg(feature = "sat")]
mod sat;
#[cfg(feature = "sat")]
mod theory;

use crate::{Formula, Int, Solver, Stop, System};
use circuit::{Circuit, Wire};

/// A point, or else the positions of assumptions that cannot hold together.
pub(crate) type Finding = Result<Vec<Int>, Vec<usize>>;

pub(crate) fn solve(solver: &mut Solver, system: &System, assumptions: &[Formula]) -> Result<Finding, Stop> {
    let vars = assumptions.iter().map(Formula::var_count).fold(system.var_count(), usize::max);
    let meter = &mut solver.shared.meter;
    let mut circuit = Circuit::of(system, vars, meter)?;
    let assumed = assumptions.iter().map(|formula| circuit.formula(formula, meter)).collect::<Result<Vec<_>, _>>()?;
    let mut finding = search(solver, &circuit, &assumed)?;
    if let Ok(point) = &mut finding {
        point.truncate(vars);
    }
    Ok(finding)
}

/// As [`solve`], with values for the circuit's own variables too.
pub(crate) fn search(solver: &mut Solver, circuit: &Circuit, assumed: &[Wire]) -> Result<Finding, Stop> {
    match circuit.conjunction() {
        Some(atoms) if assumed.is_empty() => {
            Ok(solver.run::<false>(&circuit.rows(&atoms), circuit.vars)?.ok_or(Vec::new()))
        }
        _ => split(solver, circuit, assumed),
    }
}

#[cfg(feature = "sat")]
use sat::split;

#[cfg(not(feature = "sat"))]
fn split(_: &mut Solver, _: &Circuit, _: &[Wire]) -> Result<Finding, Stop> {
    Err(Stop::Disjunction)
}

impl Solver {
    /// Positions of some `assumptions` that contradict the system, or `None` if all can hold with it.
    /// The list is empty if the system has no point of its own. It need not be the shortest.
    ///
    /// ```
    /// # #[cfg(feature = "sat")] {
    /// use omega::{Solver, System};
    ///
    /// let mut system = System::new();
    /// let [x, y] = system.vars(["x", "y"]);
    /// system.require(x.less_than(y));
    /// let assumptions = [y.at_most(4), x.differs_from(0), x.at_least(4)];
    /// assert_eq!(Solver::default().core(&system, &assumptions), Ok(Some(vec![0, 2])));
    /// # }
    /// ```
    pub fn core(&mut self, system: &System, assumptions: &[Formula]) -> Result<Option<Vec<usize>>, Stop> {
        match self.question(|solver| solve(solver, system, assumptions))? {
            Ok(point) if system.holds_at(&point) && Formula::all_hold(assumptions, &point) => Ok(None),
            Ok(_) => Err(Stop::Unverified),
            Err(core) => Ok(Some(core)),
        }
    }
}
