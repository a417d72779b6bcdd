//! Exact projection, and the comparison of formulas.
//!
//! Projecting `y` out of `x = 3y + 1 and y >= 0` gives `x >= 1 and x mod 3 = 1`. In general the answer
//! is a union of pieces. Each is found from a point that no piece so far covers: `eliminate` follows that
//! point through dark shadows and splinters. Where those multiply, `corners` may have a shorter way.
//! Then `tidy` removes whatever is redundant.

mod corners;
mod eliminate;
mod tidy;

use crate::solve::cases::{self, circuit::Circuit};
use crate::{Formula, Model, Outcome, Solver, Stop, System, Term, Var};

/// Up to this many pieces, no other way is looked for.
const FEW_PIECES: usize = 4;

/// The longest staircase that is better than many splinters.
const MAX_CORNERS: usize = 256;

/// Whether a claim holds at every integer point.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Validity {
    /// It does.
    Holds,
    /// It fails at this point.
    Fails(Model),
    /// A limit ended the search.
    Unknown(Stop),
}

/// A conjunction. Each term is zero or more.
type Piece = Vec<Term>;

impl Solver {
    /// The values of the `kept` variables that extend to a point of the system, as a union of
    /// conjunctions without redundant constraints. Strides appear as `mod` and `floor`.
    ///
    /// ```
    /// # #[cfg(feature = "sat")] {
    /// use omega::{Solver, System};
    ///
    /// let mut system = System::new();
    /// let [x, y] = system.vars(["x", "y"]);
    /// system.require(x.equals(3 * y + 1).and(y.at_least(0)));
    /// let shadow = Solver::default().project(&system, &[x]).expect("no limit is set");
    /// assert_eq!(shadow.named(system.names()).to_string(), "x >= 1 and x mod 3 = 1");
    /// # }
    /// ```
    pub fn project(&mut self, system: &System, kept: &[Var]) -> Result<Formula, Stop> {
        self.question(|solver| {
            let pieces = solver.cover(system, kept)?;
            tidy::tidy(solver, pieces, &System::new())
        })
    }

    /// A plain formula that agrees with the given one wherever the context holds.
    ///
    /// ```
    /// # #[cfg(feature = "sat")] {
    /// use omega::{Solver, Var};
    ///
    /// let n = Var::at(0);
    /// let formula = n.within(0..=31).or(n.equals(32));
    /// assert_eq!(Solver::default().gist(&formula, &n.at_least(1)), Ok(n.at_most(32)));
    /// # }
    /// ```
    pub fn gist(&mut self, formula: &Formula, context: &Formula) -> Result<Formula, Stop> {
        let [system, context] = [formula, context].map(System::from);
        self.question(|solver| {
            let pieces = solver.cover(&system, &Vec::from_iter((0..system.var_count()).map(Var::at)))?;
            tidy::tidy(solver, pieces, &context)
        })
    }

    /// Whether the conclusion holds wherever the premise does.
    ///
    /// ```
    /// use omega::{Solver, Validity, Var};
    ///
    /// let [i, n] = [0, 1].map(Var::at);
    /// assert_eq!(Solver::default().implies(&(2 * i).less_than(2 * n + 1), &i.at_most(n)), Validity::Holds);
    /// ```
    pub fn implies(&mut self, premise: &Formula, conclusion: &Formula) -> Validity {
        let mut system = System::from(premise);
        system.require(!conclusion.clone());
        match self.solve(&system) {
            Outcome::Sat(model) => Validity::Fails(model),
            Outcome::Unsat => Validity::Holds,
            Outcome::Unknown(stop) => Validity::Unknown(stop),
        }
    }

    /// Whether two formulas hold at the same points.
    pub fn equivalent(&mut self, first: &Formula, second: &Formula) -> Validity {
        self.question(|solver| match solver.implies(first, second) {
            Validity::Holds => solver.implies(second, first),
            other => other,
        })
    }

    fn cover(&mut self, system: &System, kept: &[Var]) -> Result<Vec<Piece>, Stop> {
        let vars = kept.iter().map(|var| var.index() + 1).fold(system.var_count(), usize::max);
        let mut circuit = Circuit::of(system, vars, self.meter())?;
        self.meter().hold(circuit.vars.saturating_mul(64))?;
        let mut is_kept = vec![false; circuit.vars];
        kept.iter().for_each(|var| is_kept[var.index()] = true);
        let (roots, mut pieces) = (circuit.roots.clone(), Vec::new());
        while let Ok(point) = cases::search(&mut self.rows, &circuit, &[])? {
            let rows = circuit.rows(&circuit.case_of(&roots, &point)?);
            let rows =
                rows.iter().map(|row| Term::affine(row.terms.iter().map(|(var, a)| (Var(*var), a)), row.constant));
            let piece = eliminate::around(point, rows.collect(), &is_kept, self)?;
            let has_strides = piece.iter().any(|row| !row.ops().is_empty());
            if pieces.len() == FEW_PIECES || (pieces.is_empty() && has_strides) {
                let most = if pieces.is_empty() { FEW_PIECES } else { MAX_CORNERS };
                if let Some(corners) = corners::staircase(self, system, &is_kept, most)? {
                    return Ok(corners);
                }
            }
            let outside = !circuit.formula(&conjunction(&piece), self.meter())?;
            circuit.roots.push(outside);
            pieces.push(piece);
        }
        Ok(pieces)
    }
}

fn conjunction<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Formula {
    Formula::all(terms.into_iter().map(|term| term.at_least(0)))
}
