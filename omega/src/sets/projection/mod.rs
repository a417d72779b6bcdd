//! Exact projection and simplification.
//!
//! Projecting `y` out of `x = 3y + 1 and y >= 0` gives `x >= 1 and x mod 3 = 1`. In general the answer is a union of
//! pieces. `cases` turns the system into conjunctions, and `eliminate` each of those into pieces, with `split` where it
//! must. Past a few cases, each further piece is found from a point that none so far covers. Where pieces multiply,
//! `corners` may have a shorter way. Then `tidy` removes whatever is redundant.

mod cases;
mod conjunction;
mod corners;
mod eliminate;
mod region;
mod spell;
mod split;
mod tidy;
mod variables;

use super::opaque::StandIns;
use crate::{Formula, Solver, Stop, System, Term, Var};
use cases::Chooser;
use eliminate::Elimination;
use rustc_hash::FxHashSet;
use spell::Speller;
use variables::Variables;

/// The most cases that are listed in turn. Of more, most tend to be empty or covered, and a search skips those.
const FEW_CASES: usize = 64;

/// About what a projection keeps for each variable.
const BYTES_PER_VAR: usize = 64;

/// Up to this many pieces, no other way is looked for.
const FEW_PIECES: usize = 4;

/// The longest staircase that is better than many splinters.
const MAX_CORNERS: usize = 256;

/// A conjunction. Each term is affine in known [variables], and is zero or more.
type Piece = Vec<Term>;

impl Solver {
    /// The values of the `kept` variables that extend to a point of the system, as a union of
    /// conjunctions without redundant constraints. Strides appear as `mod` and `floor`. A product of kept
    /// variables stays as it is, and any other that the rows do not make affine gives [`Stop::Product`].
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
            let count = kept.iter().map(|var| var.index() + 1).fold(system.var_count(), usize::max);
            solver.meter().hold(count.saturating_mul(BYTES_PER_VAR))?;
            let (system, _) = solver.without_quantifiers(system, &[], count)?;
            solver.union(&system, count.max(system.var_count()), kept, None)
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
        self.question(|solver| {
            let count = formula.var_count().max(context.var_count());
            solver.meter().hold(count.saturating_mul(BYTES_PER_VAR))?;
            let (system, context) = (System::from(formula), System::from(context));
            let kept = Vec::from_iter((0..count).map(Var::at));
            let context =
                if context.has_quantifier() { System::from(&solver.project(&context, &kept)?) } else { context };
            let (system, _) = solver.without_quantifiers(&system, &[], count)?;
            solver.union(&system, count.max(system.var_count()), &kept, Some(context))
        })
    }

    fn union(&mut self, system: &System, count: usize, kept: &[Var], context: Option<System>) -> Result<Formula, Stop> {
        if system.has_product() || context.as_ref().is_some_and(System::has_product) {
            let (mut stand_ins, listed) = (StandIns::new(count), FxHashSet::from_iter(kept));
            let system = stand_ins.hide(system, &|var| listed.contains(&var), self)?;
            let context = context.map(|context| stand_ins.hide(&context, &|_| true, self)).transpose()?;
            let kept = Vec::from_iter(kept.iter().copied().chain(stand_ins.vars()));
            let shadow = self.union(&system, count + stand_ins.vars().count(), &kept, context)?;
            return Ok(shadow.substitute(|var| stand_ins.meaning(var)));
        }
        let mut variables = Variables::new(count, kept.iter().copied());
        let mut pieces = self.cover(system, &mut variables)?;
        tidy::tidy(&mut pieces, context, &variables, self)?;
        let mut speller = Speller::new(&variables);
        Ok(Formula::any(pieces.iter().map(|piece| speller.piece(piece))))
    }

    /// Pieces whose union is the projection.
    fn cover(&mut self, system: &System, variables: &mut Variables) -> Result<Vec<Piece>, Stop> {
        let mut pieces = Vec::new();
        let mut elimination =
            Elimination { variables, solver: self, pieces: &mut pieces, spare_cases: FEW_CASES, is_whole: true };
        elimination.list_cases(system)?;
        let (mut rest, mut blocked, mut corners_tried) = (None, 0, 0);
        loop {
            let Elimination { variables, solver, pieces, is_whole, .. } = &mut elimination;
            let has_quotients = pieces.iter().flatten().any(|row| variables.has_quotient(row));
            let most_corners =
                if pieces.len() > FEW_PIECES { MAX_CORNERS } else { FEW_PIECES * usize::from(has_quotients) };
            if most_corners > corners_tried {
                corners_tried = most_corners;
                if let Some(corners) = corners::staircase(solver, system, variables, most_corners)? {
                    return Ok(corners);
                }
            }
            if *is_whole {
                break;
            }
            let (rest, mut speller) = (rest.get_or_insert_with(|| system.clone()), Speller::new(variables));
            pieces[blocked..].iter().for_each(|piece| rest.require(!speller.piece(piece)));
            blocked = pieces.len();
            let Some(model) = solver.solve(rest).decided()? else { break };
            let rows = cases::case(system, Chooser::Point(model.values()), variables, solver.meter())?;
            elimination.run(rows, Some(model.0.clone()))?;
            // Without a piece that holds the point, the search would find it again.
            let point = elimination.variables.values_at(model.values());
            let holds = |row: &Term| row.evaluate(&point).is_some_and(|value| value >= 0);
            if !elimination.pieces[blocked..].iter().any(|piece| piece.iter().all(holds)) {
                return Err(Stop::Unverified);
            }
        }
        Ok(pieces)
    }
}

impl Elimination<'_> {
    /// Eliminates in each case of the system, if it has few.
    fn list_cases(&mut self, system: &System) -> Result<(), Stop> {
        let mut counter = Vec::new();
        loop {
            let rows = cases::case(system, Chooser::Counter(&mut counter), self.variables, self.solver.meter())?;
            let left = counter.iter().fold(1_usize, |cases, (taken, options)| cases.saturating_mul(options - taken));
            if left > self.spare_cases {
                self.is_whole = false;
                return Ok(());
            }
            self.spare_cases -= 1;
            self.run(rows, None)?;
            if !cases::advance(&mut counter) {
                return Ok(());
            }
        }
    }
}
