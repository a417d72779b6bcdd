//! Branch and bound on the rational relaxation.
//!
//! If the relaxation's point has `x = 2.4`, any integer point has `x <= 2` or `x >= 3`; each case is
//! solved in turn. That ends soon when the basis suits the body. When one variable is split again and
//! again it does not, and the search asks for a lattice reduction of the piece that it is in.

use crate::Int;
use crate::solve::engine::problem::{Bound, Problem, width};
use crate::solve::engine::side::Side::{self, Lower, Upper};
use crate::solve::engine::simplex::{Conflict, Tableau};
use crate::solve::engine::{Engine, Halt, OrHalt, found, record::Fact, word::Word};
use log::debug;

/// The splits of one variable, on the way to one case, that mark a basis as poor. A trial gives up early, since the
/// first reduction is cheap and usually helps. A reduced basis gets longer, since a further one pays less often.
const TRIAL_SPLITS: u32 = 3;
const FULL_SPLITS: u32 = 12;

/// How long to branch in the present basis.
#[derive(Clone, Copy, Debug)]
pub(super) enum Patience {
    /// Give up after this many cases, or at the first sign of a poor basis.
    Trial { cases: usize },
    /// Finish, in a basis that came from this many reductions.
    Full { reductions: usize },
}

impl Patience {
    /// How often one variable may be split on the way to one case.
    fn splits(self) -> u32 {
        match self {
            Patience::Trial { .. } => TRIAL_SPLITS,
            Patience::Full { .. } => FULL_SPLITS,
        }
    }
}

/// One open split.
struct Case<W> {
    unknown: usize,
    /// The limit that this case set, and what stood there before.
    side: Side,
    replaced: Option<Bound<W>>,
    /// Whether the other case has been refuted.
    is_last: bool,
}

impl<W: Word> Engine<'_, W> {
    /// Runs `work` on the relaxation. Its unknown `k` is `vars[k]`, and the problem's rows follow them.
    pub(super) fn on_relaxation<T>(
        &mut self,
        problem: &mut Problem<W>,
        vars: &[u32],
        work: impl FnOnce(&mut Self, &mut Problem<W>, &mut Tableau<W>) -> OrHalt<T>,
    ) -> OrHalt<T> {
        debug!("rational relaxation of {} rows in {} variables", problem.rows.len(), vars.len());
        self.context.counts.relaxations += 1;
        let mut tableau = self.mem.spare_tableaus.pop().unwrap_or_default();
        let meter = &mut self.context.meter;
        tableau.reset(vars.iter().map(|var| problem.bounds[*var as usize].clone()), problem.rows.len(), meter)?;
        let mut unknown = vec![0; problem.bounds.len()];
        vars.iter().enumerate().for_each(|(k, var)| unknown[*var as usize] = k);
        for row in &problem.rows {
            let terms = self.mem.terms[row.terms.range()].iter().map(|(var, a)| (unknown[*var as usize], a.clone()));
            tableau.add_row(terms, row.sides.clone(), meter)?;
        }
        let outcome = self.repair(&mut tableau).and_then(|()| work(self, problem, &mut tableau));
        self.mem.spare_tableaus.push(tableau);
        outcome
    }

    pub(super) fn repair(&mut self, tableau: &mut Tableau<W>) -> OrHalt {
        match tableau.repair(&mut self.context.meter)? {
            Some(conflict) => Err(self.refutation(tableau, conflict)),
            None => Ok(()),
        }
    }

    fn refutation(&mut self, tableau: &Tableau<W>, conflict: Conflict) -> Halt {
        if !self.records {
            return Halt::Empty;
        }
        let gcd = tableau
            .explain(conflict)
            .fold(Int::ZERO, |gcd, (_, by)| if gcd == 1 { gcd } else { gcd.gcd(&by.to_int()) });
        let addends = tableau.explain(conflict).map(|(limit, by)| (limit.fact, by.to_int().abs().over(&gcd)));
        let fact = self.context.record.sum(addends);
        self.contradiction(fact)
    }

    /// Searches the relaxation for an integer point, splitting the last variables first.
    /// Returns `false` if a trial gives up, with the tableau's limits as they were.
    pub(super) fn branch(
        &mut self,
        problem: &Problem<W>,
        vars: &[u32],
        tableau: &mut Tableau<W>,
        mut patience: Patience,
    ) -> OrHalt<bool> {
        if self.cube_test(problem, vars, tableau)? {
            return Ok(true);
        }
        let mut path: Vec<Case<W>> = Vec::new();
        let mut splits = vec![0; vars.len()];
        let mut forms: Vec<Option<Vec<Int>>> = vec![None; if self.records { vars.len() } else { 0 }];
        loop {
            if found(self.repair(tableau))?.is_some() {
                let Some((unknown, side, constant)) = fractional(tableau, vars.len())? else {
                    return self.take_point(problem, vars, tableau).map(|()| true);
                };
                let is_poor_basis = splits[unknown] >= patience.splits();
                match &mut patience {
                    Patience::Trial { cases } if is_poor_basis || *cases == 0 => {
                        path.into_iter().rev().for_each(|case| tableau.loosen(case.unknown, case.side, case.replaced));
                        return Ok(false);
                    }
                    Patience::Trial { cases } => *cases -= 1,
                    Patience::Full { .. } => {}
                }
                if let (true, Patience::Full { reductions }) = (is_poor_basis, patience) {
                    if found(self.search_piece(problem, vars, tableau, reductions))?.is_some() {
                        return Ok(true);
                    }
                } else {
                    self.context.counts.branches += 1;
                    let mut fact = Fact::UNKNOWN;
                    if self.records {
                        self.context.meter.hold(self.context.record.bytes)?;
                        let form =
                            forms[unknown].get_or_insert_with(|| self.original_form(&[(vars[unknown], 1.into())]));
                        fact = self.assume(form, side, &constant);
                    }
                    let replaced = tableau.tighten(unknown, side, Bound { constant, fact }, &mut self.context.meter)?;
                    path.push(Case { unknown, side, replaced, is_last: false });
                    splits[unknown] += 1;
                    continue;
                }
            }
            self.next_case(tableau, &mut path, &mut splits)?;
        }
    }

    /// After a contradiction, goes on to the innermost case that has not been tried.
    fn next_case(&mut self, tableau: &mut Tableau<W>, path: &mut Vec<Case<W>>, splits: &mut [u32]) -> OrHalt {
        while let Some(Case { unknown, side, replaced, is_last }) = path.pop() {
            let refuted = tableau.limits(unknown)[side].clone();
            tableau.loosen(unknown, side, replaced);
            if let (false, Some(refuted)) = (is_last, refuted) {
                // Over the integers, `t + c >= 0` fails just where `-t - c - 1 >= 0`. So the two cases miss no point.
                let negation =
                    Bound { constant: W::from(-1).minus(&refuted.constant)?, fact: self.refute(refuted.fact) };
                let replaced = tableau.tighten(unknown, side.opposite(), negation, &mut self.context.meter)?;
                path.push(Case { unknown, side: side.opposite(), replaced, is_last: true });
                return Ok(());
            }
            splits[unknown] -= 1;
        }
        Err(Halt::Empty)
    }

    /// Hands the present case to a search of its own, which will reduce its basis.
    fn search_piece(&mut self, problem: &Problem<W>, vars: &[u32], tableau: &Tableau<W>, reductions: usize) -> OrHalt {
        self.on_copy(problem, |engine, piece| {
            for (unknown, var) in vars.iter().enumerate() {
                engine.add_bounds(piece, *var, tableau.limits(unknown).clone())?;
            }
            engine.search(piece, reductions)
        })
    }

    fn take_point(&mut self, problem: &Problem<W>, vars: &[u32], tableau: &Tableau<W>) -> OrHalt {
        self.settle(problem)?;
        for (unknown, var) in vars.iter().enumerate() {
            self.mem.values[*var as usize] = tableau.rounded(unknown)?;
        }
        Ok(())
    }

    /// The cube test: rounding moves a row by half the sum of its coefficients at most, so a
    /// rational point with that much to spare in every row rounds to a model.
    fn cube_test(&mut self, problem: &Problem<W>, vars: &[u32], tableau: &mut Tableau<W>) -> OrHalt<bool> {
        let mut margins = Vec::new();
        for row in &problem.rows {
            let sum = self.mem.terms[row.terms.range()]
                .iter()
                .try_fold(W::default(), |sum, (_, a)| sum.plus(&a.magnitude()?))?;
            if width(&row.sides)?.is_some_and(|width| width < sum) {
                return Ok(false);
            }
            // Rounding the margin down is safe: the row then ends above -1, and is an integer.
            margins.push(sum.over(&2.into()));
        }
        if fractional(tableau, vars.len())?.is_none() {
            return Ok(false);
        }
        let sides = || {
            problem
                .rows
                .iter()
                .enumerate()
                .flat_map(|(at, row)| Side::BOTH.map(move |side| (at, side, &row.sides[side])))
        };
        for (at, side, limit) in sides() {
            if let Some(limit) = limit {
                let inner = Bound { constant: limit.constant.minus(&margins[at])?, fact: Fact::UNKNOWN };
                tableau.tighten(vars.len() + at, side, inner, &mut self.context.meter)?;
            }
        }
        if tableau.repair(&mut self.context.meter)?.is_none() {
            debug!("a unit cube fits, so its centre rounds to a model");
            return self.take_point(problem, vars, tableau).map(|()| true);
        }
        sides().for_each(|(at, side, limit)| tableau.loosen(vars.len() + at, side, limit.clone()));
        self.repair(tableau).map(|()| false)
    }
}

/// The last unknown with a fractional value, and the limit that moves it to the nearer integer.
fn fractional<W: Word>(tableau: &Tableau<W>, unknowns: usize) -> OrHalt<Option<(usize, Side, W)>> {
    for unknown in (0..unknowns).rev() {
        let (floor, remainder, denominator) = tableau.value(unknown)?;
        if !remainder.is_zero() {
            let down = remainder < denominator.minus(&remainder)?;
            return Ok(Some(if down { (unknown, Upper, floor) } else { (unknown, Lower, W::from(-1).minus(&floor)?) }));
        }
    }
    Ok(None)
}
