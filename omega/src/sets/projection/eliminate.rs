//! Eliminates variables from a conjunction, keeping to the piece that holds a given point.
//!
//! For `x <= 3z` and `2z <= y`, the dark shadow is `3y - 2x >= 2`. The point `x = 3, y = 2, z = 1` lies
//! outside it, so `z` hugs its lower bound there: the splinter `3z = x`. Solving that leaves the piece
//! `x mod 3 = 0 and 3y >= 2x`. Operations only ever enclose kept variables.

use super::{Piece, conjunction};
use crate::{Int, Solver, Stop, System, Term, Var};

/// Past this many splinters, one `floor` says the same more briefly.
const FEW_SPLINTERS: i64 = 4;

struct Elimination<'a> {
    /// Each is zero or more.
    rows: Vec<Term>,
    point: Vec<Int>,
    is_kept: &'a [bool],
    solver: &'a mut Solver,
}

/// A conjunction over the kept variables that holds at the point, and implies that the rows have a solution.
pub(super) fn around(point: Vec<Int>, rows: Vec<Term>, is_kept: &[bool], solver: &mut Solver) -> Result<Piece, Stop> {
    let mut shortest = rows.len();
    let mut elimination = Elimination { rows, point, is_kept, solver };
    loop {
        elimination.normalise()?;
        if let Some(equality) = elimination.equality() {
            elimination.solve(equality)?;
            continue;
        }
        // Each shadow can square the number of rows, and most of the new ones are redundant.
        if elimination.rows.len() > shortest {
            elimination.prune()?;
        }
        shortest = elimination.rows.len();
        let Some(var) = elimination.cheapest()? else { break };
        if !elimination.escape()? {
            elimination.eliminate(var)?;
        }
    }
    if elimination.rows.iter().any(|row| !row.ops().is_empty()) {
        elimination.prune()?;
    }
    let holds = elimination.rows.iter().all(|row| row.evaluate(&elimination.point) >= Some(Int::ZERO));
    if holds { Ok(elimination.rows) } else { Err(Stop::Unverified) }
}

impl Elimination<'_> {
    fn hidden<'t>(&self, row: &'t Term) -> impl Iterator<Item = &'t (Var, Int)> {
        row.vars().iter().filter(|(var, _)| !self.is_kept[var.index()])
    }

    fn value(&self, term: &Term) -> Result<Int, Stop> {
        term.evaluate(&self.point).ok_or(Stop::Depth)
    }

    /// Rounds each row, and of parallel rows keeps the tightest.
    fn normalise(&mut self) -> Result<(), Stop> {
        let mut tightest = indexmap::IndexMap::new();
        for row in self.rows.drain(..).map(Term::rounded).filter(|row| row.as_constant().is_none_or(|n| *n < 0)) {
            self.solver.spend(row.vars().iter().map(|(_, a)| 32 + a.bits() as usize).sum())?;
            let constant = row.constant().clone();
            let least = tightest.entry(row - &constant).or_insert_with(|| constant.clone());
            *least = constant.min(least.clone());
        }
        self.rows.extend(tightest.into_iter().map(|(row, constant)| row + constant));
        Ok(())
    }

    /// Drops each row that the others imply. Slabs stay, since they name quotients.
    fn prune(&mut self) -> Result<(), Stop> {
        let slabs: Vec<Term> = self.slabs().map(|(row, _)| row.clone()).collect();
        self.rows.sort_by_key(|row| (row.size(), row.vars().len()));
        for at in (0..self.rows.len()).rev() {
            self.solver.spend(32 * self.rows.len())?;
            let row = self.rows.remove(at);
            let beyond = || System::from(&conjunction(&self.rows).and(row.less_than(0)));
            if slabs.contains(&row) || self.solver.solve(&beyond()).decided()?.is_some() {
                self.rows.insert(at, row);
            }
        }
        Ok(())
    }

    /// Drops rows that the hidden variables can raise for ever while they lower none. Tells if there were any.
    fn escape(&mut self) -> Result<bool, Stop> {
        let slopes: Vec<Term> = self.rows.iter().map(|row| Term::affine(self.hidden(row).cloned(), 0)).collect();
        let rising = conjunction(&slopes).and(slopes.iter().sum::<Term>().at_least(1));
        let mut cone = System::from(&rising);
        (cone.var_count()..self.point.len()).for_each(|_| _ = cone.fresh());
        let Some(ray) = self.solver.solve(&cone).decided()? else { return Ok(false) };
        let mut is_level = slopes.iter().map(|slope| slope.evaluate(ray.values()) == Some(Int::ZERO));
        self.rows.retain(|_| is_level.next() == Some(true));
        Ok(true)
    }

    /// Each row that has a hidden variable and an opposite row, with the width between them.
    fn slabs(&self) -> impl Iterator<Item = (&Term, Int)> {
        let constants: std::collections::HashMap<Term, &Int> =
            self.rows.iter().map(|row| (-row + row.constant(), row.constant())).collect();
        let rows = self.rows.iter().filter(|row| self.hidden(row).next().is_some());
        rows.filter_map(move |row| Some((row, *constants.get(&(row - row.constant()))? + row.constant())))
    }

    fn equality(&self) -> Option<Term> {
        let equalities = self.slabs().filter(|(_, width)| width.is_zero()).map(|(row, _)| row);
        equalities.min_by_key(|row| self.hidden(row).map(|(_, a)| a.abs()).min()).cloned()
    }

    fn replace(&mut self, var: Var, by: &Term) {
        self.rows.iter_mut().for_each(|row| *row = &*row + (by - var) * row.coefficient(var));
    }

    /// Removes one hidden variable through an equality. Mod-hat steps first leave it the only one there.
    fn solve(&mut self, mut equality: Term) -> Result<(), Stop> {
        loop {
            self.solver.spend(64 * self.rows.len())?;
            let (var, pivot) = self.hidden(&equality).min_by_key(|(_, a)| a.abs()).cloned().ok_or(Stop::Unverified)?;
            if pivot.abs() == 1 || self.hidden(&equality).count() == 1 {
                let (size, signed) = (pivot.abs(), &equality * pivot.signum());
                for row in self.rows.iter_mut().filter(|row| !row.coefficient(var).is_zero()) {
                    *row = &*row * &size - &signed * row.coefficient(var);
                }
                self.rows.push(stride(var * &size - signed, &size, Int::ZERO));
                return Ok(());
            }
            let shear = Term::affine(
                self.hidden(&equality)
                    .filter(|(other, _)| *other != var)
                    .map(|(other, a)| (*other, a.quotient(&pivot))),
                0,
            );
            self.point[var.index()] = &self.point[var.index()] + self.value(&shear)?;
            equality = equality - &shear * pivot;
            self.replace(var, &(var - shear));
        }
    }

    /// The coefficients of the lower bounds of a variable, and of its upper bounds, as positive numbers.
    fn bounds(&self, var: Var) -> [Vec<(Int, &Term)>; 2] {
        [1, -1].map(|sign| {
            self.rows.iter().map(|row| (row.coefficient(var) * sign, row)).filter(|(a, _)| *a > 0).collect()
        })
    }

    fn cheapest(&mut self) -> Result<Option<Var>, Stop> {
        let mut vars: Vec<Var> = self.rows.iter().flat_map(|row| self.hidden(row)).map(|(var, _)| *var).collect();
        vars.sort_unstable();
        vars.dedup();
        self.solver.spend(8 * vars.len() * self.rows.len())?;
        Ok(vars.into_iter().min_by_key(|var| {
            let [lower, upper] = self.bounds(*var);
            let largest = |bounds: &[(Int, &Term)]| bounds.iter().map(|(a, _)| a.clone()).max().unwrap_or(Int::ONE);
            (largest(&lower).min(largest(&upper)), lower.len() * upper.len())
        }))
    }

    fn eliminate(&mut self, var: Var) -> Result<(), Stop> {
        // Splinters come from the lower bounds, so the variable is mirrored if the upper ones have fewer.
        let [below, above] = self.bounds(var).map(|bounds| bounds.iter().fold(Int::ZERO, |sum, (a, _)| sum + a - 1));
        if above < below {
            self.replace(var, &-var);
            self.point[var.index()] *= -1;
        }
        let pairs = self.bounds(var).iter().map(Vec::len).product::<usize>();
        self.solver.meter().hold((pairs + self.rows.len()).saturating_mul(512))?;
        self.solver.spend(64 * pairs)?;
        let [lower, upper] = self.bounds(var);
        let pairs = || lower.iter().flat_map(|(b, low)| upper.iter().map(move |(a, high)| (a, b, *low, *high)));
        let mut shadow: Vec<Term> = pairs().map(|(a, b, low, high)| low * a + high * b - (a - 1) * (b - 1)).collect();
        let is_exact = pairs()
            .all(|(a, b, low, high)| *a == 1 || *b == 1 || (a == b && (low + high).as_constant() >= Some(&(a - 1))));
        if !is_exact {
            if let Some(quotient) = self.quotient() {
                self.replace_quotient(quotient);
                return Ok(());
            }
            let is_last = lower.iter().chain(&upper).all(|(_, row)| self.hidden(row).count() == 1);
            if is_last && below.min(above) > FEW_SPLINTERS {
                let floored = |(a, b, low, high): (&Int, &Int, &Term, &Term)| match *a == 1 || *b == 1 {
                    true => low * a + high * b,
                    false => low + ((high + var * a).floor_by(a.clone()) - var) * b,
                };
                shadow = pairs().map(floored).collect();
            } else if shadow.iter().any(|dark| dark.evaluate(&self.point) < Some(Int::ZERO)) {
                return self.splinter(var);
            }
        }
        self.rows.retain(|row| row.coefficient(var).is_zero());
        self.rows.append(&mut shadow);
        Ok(())
    }

    /// Lowers the variable to within a step of some lower bound, and fixes its distance from that bound.
    fn splinter(&mut self, var: Var) -> Result<(), Stop> {
        let [lower, _] = self.bounds(var);
        let room = lower.iter().map(|(b, low)| Ok(self.value(low)?.quotient(b))).collect::<Result<Vec<_>, Stop>>()?;
        let (steps, (b, low)) = room.into_iter().zip(&lower).min_by(|x, y| x.0.cmp(&y.0)).ok_or(Stop::Unverified)?;
        let splinter = *low - (self.value(low)? - &steps * b);
        self.point[var.index()] -= steps;
        self.solve(splinter)
    }

    /// A slab narrower than the step of its one hidden variable, which is then a quotient of kept ones.
    fn quotient(&self) -> Option<Quotient> {
        self.slabs().find_map(|(row, width)| match self.hidden(row).collect::<Vec<_>>()[..] {
            [(var, a)] if width < -a => Some(Quotient { var: *var, dividend: row - *var * a, step: -a, width }),
            _ => None,
        })
    }

    fn replace_quotient(&mut self, Quotient { var, dividend, step, width }: Quotient) {
        let remainder = &dividend - var * &step;
        self.rows.retain(|row| *row != remainder && *row != -&remainder + &width);
        self.replace(var, &dividend.clone().floor_by(step.clone()));
        self.rows.push(stride(dividend, &step, width));
    }
}

/// The slab `0 <= dividend - step·var <= width`.
struct Quotient {
    var: Var,
    dividend: Term,
    step: Int,
    width: Int,
}

/// The row `term mod step <= width`, with small coefficients under the `mod`.
fn stride(term: Term, step: &Int, width: Int) -> Term {
    let reduce = |a: &Int| a - a.quotient(step) * step;
    let reduced = |term: &Term| {
        let ops: Term = term.ops().iter().map(|(op, a)| Term::of((**op).clone()) * reduce(a)).sum();
        Term::affine(term.vars().iter().map(|(var, a)| (*var, reduce(a))), reduce(term.constant())) + ops
    };
    let lead = |term: &Term| term.vars().first().map(|(_, a)| a.clone());
    let (plain, mirrored) = (reduced(&term), reduced(&(-term + &width)));
    let term = if lead(&mirrored) < lead(&plain) { mirrored } else { plain };
    if &width + 1 >= *step { Term::ZERO } else { -term.mod_by(step.clone()) + width }
}
