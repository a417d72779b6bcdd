//! Eliminates the hidden variables of a conjunction, for as long as that needs no cases.
//!
//! With `p` and `q` hidden in `64p <= x and y - 128p <= 512q <= z`, no real shadow is exact. But `512q <= z` is just
//! `q <= floor(z / 512)`, and that quotient is known. The coefficient is now 1, so `q` goes exactly, and then `p` in the
//! same way. Only rows that couple hidden variables with large coefficients are left for `split`.

use super::Piece;
use super::conjunction::{Conjunction, Row, opposite};
use super::region::Region;
use super::split::Guide;
use super::variables::Variables;
use crate::{Int, Solver, Stop, Term, Var};

/// The steps that it counts for to make one row, and about the bytes that it takes.
const ROW_COST: usize = 64;
const BYTES_PER_ROW: usize = 512;

/// Each shadow can square the number of rows, and most new ones are redundant. They are pruned past this growth.
const SPARE_ROWS: usize = 4;

pub(super) struct Elimination<'a> {
    pub variables: &'a mut Variables,
    pub solver: &'a mut Solver,
    pub pieces: &'a mut Vec<Piece>,
    /// How many more cases may be listed without a point to guide the way.
    pub spare_cases: usize,
    /// Whether the pieces cover every case that was given.
    pub is_whole: bool,
}

/// How a hidden variable is bounded from below, or from above.
#[derive(Clone, Copy, Default)]
struct Bounds {
    rows: usize,
    /// Those whose coefficient is not ±1.
    steep: usize,
    /// Those of them whose coefficient does not divide the row's other hidden ones, so that no quotient can help.
    coupled: usize,
}

/// How a variable can be eliminated exactly, the best way first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Shadow,
    /// After this many bounds have become quotients: its lower ones if the sign is 1, or else its upper ones.
    Quotients {
        count: usize,
        sign: i32,
    },
}

impl Elimination<'_> {
    /// Adds pieces that together hold the projection, or at least the guide's point of it. Some may be empty.
    pub fn run(&mut self, mut rows: Conjunction, mut guide: Guide) -> Result<(), Stop> {
        let (mut shortest, mut is_pruned) = (rows.rows.len(), false);
        while !rows.is_empty {
            self.spend_rows(rows.rows.len() / 4, &rows)?;
            if let Some(at) = self.easiest_equality(&rows) {
                if !self.solve(&mut rows, at, &mut guide)? {
                    return Ok(());
                }
                continue;
            }
            let hidden = self.hidden_vars(&rows);
            if hidden.is_empty() {
                self.pieces.push(self.piece(rows));
                break;
            }
            let mut best = None;
            for var in &hidden {
                self.solver.spend(rows.rows.len())?;
                best = best.into_iter().chain(self.way(&rows, *var).map(|(way, pairs)| (way, pairs, *var))).min();
            }
            let is_crowded = rows.rows.len() > shortest + SPARE_ROWS;
            if !is_pruned && (is_crowded || best.is_none()) {
                self.prune(&mut rows)?;
                (shortest, is_pruned) = (rows.rows.len(), true);
                continue;
            }
            is_pruned = false;
            match best {
                Some((Way::Shadow, _, var)) => self.project(&mut rows, var, false)?,
                Some((Way::Quotients { sign, .. }, _, var)) => self.keep_quotients(&mut rows, var, sign),
                None if self.escape(&mut rows)? || self.split(&mut rows, &hidden, &mut guide)? => {}
                None => break,
            }
        }
        Ok(())
    }

    fn spend_rows(&mut self, count: usize, rows: &Conjunction) -> Result<(), Stop> {
        // The latest row has the longest numbers, or nearly.
        let numbers =
            rows.rows.last().map_or(&[][..], |row| row.term.vars()).iter().map(|(_, a)| a.bits() as usize / 64);
        let (length, all) = (1 + numbers.max().unwrap_or(0), count.saturating_add(rows.rows.len()));
        self.solver.meter().hold(all.saturating_mul(BYTES_PER_ROW * length))?;
        self.solver.spend((1 + count).saturating_mul(ROW_COST * length + all / 8))
    }

    fn hidden_vars(&self, rows: &Conjunction) -> Vec<Var> {
        let mut vars =
            Vec::from_iter(rows.rows.iter().flat_map(|row| self.variables.hidden(&row.term)).map(|(var, _)| *var));
        vars.sort_unstable();
        vars.dedup();
        vars
    }

    /// The gcd of a term's hidden coefficients.
    fn stride(&self, term: &Term) -> Int {
        self.variables.hidden(term).fold(Int::ZERO, |gcd, (_, a)| gcd.gcd(a))
    }

    fn easiest_equality(&self, rows: &Conjunction) -> Option<usize> {
        let equalities = rows.rows.iter().enumerate().filter(|(_, row)| row.is_equality());
        let ranked = equalities.filter_map(|(at, Row { term, .. })| {
            Some((self.variables.hidden(term).map(|(_, a)| a.abs()).min()?, self.variables.hidden(term).count(), at))
        });
        ranked.min().map(|(.., at)| at)
    }

    /// One step on an equality. Tells whether to go on, as opposed to its cases having been dealt with.
    fn solve(&mut self, rows: &mut Conjunction, at: usize, guide: &mut Guide) -> Result<bool, Stop> {
        let equality = rows.rows[at].term.clone();
        let hidden = || self.variables.hidden(&equality);
        let (var, pivot) = hidden().rev().min_by_key(|(_, a)| a.abs()).cloned().ok_or(Stop::Unverified)?;
        if pivot.abs() == 1 {
            rows.shear(var, &(equality * -pivot));
        } else if self.stride(&equality) > 1 {
            let row = rows.rows.remove(at);
            if hidden().count() == 1 {
                // A row with no other hidden variable reads better with the dividend than with the quotient.
                let is_plain = |row: &mut Row| row.has(var) && self.variables.hidden(&row.term).count() == 1;
                for Row { term, width } in Vec::from_iter(rows.rows.extract_if(.., is_plain)) {
                    let times = term.coefficient(var) * Int::from(-pivot.signum());
                    rows.add(Term::combined(&pivot.abs(), &term, &times, &equality), width.map(|it| it * pivot.abs()));
                }
            }
            self.round(rows, row);
        } else if let Some(digit) = self.digit(rows, at) {
            return self.split_range(rows, digit, guide);
        } else {
            // Mod-hat, among the hidden variables.
            self.solver.rows.context.counts.mod_hat += 1;
            let others = hidden().filter(|(other, _)| *other != var);
            let nearest = |a: &Int| (a * 2 + &pivot).quotient(&(&pivot * 2));
            rows.shear(var, &Term::affine(others.map(|(other, a)| (*other, -nearest(a))), 0));
        }
        Ok(true)
    }

    /// Adds a row divided by the gcd of its hidden coefficients. What is left of its known part is a quotient.
    fn round(&mut self, rows: &mut Conjunction, row: Row) {
        let (stride, known) = (self.stride(&row.term), self.variables.known_part(&row.term));
        let (hidden, quotient) = ((&row.term - &known).divided(&stride), self.variables.quotient(&known, &stride));
        let Some(width) = row.width else { return rows.add(hidden + quotient, None) };
        let steps = (&width + 1).quotient(&stride);
        if &steps * &stride == &width + 1 {
            rows.add(hidden + quotient, Some(steps - 1));
        } else if steps.is_zero() {
            // The slab holds one multiple of the stride at most, and does just if the remainder is small enough.
            rows.add(&quotient * &stride - known + width, None);
            rows.add(hidden + quotient, Some(Int::ZERO));
        } else {
            rows.add(&hidden + quotient, None);
            rows.add(self.variables.quotient(&(-known + width), &stride) - hidden, None);
        }
    }

    /// Rounds the variable's steep lower bounds if the sign is 1, or else its upper ones.
    fn keep_quotients(&mut self, rows: &mut Conjunction, var: Var, sign: i32) {
        let is_steep = |row: &mut Row| {
            let coefficient = row.term.coefficient(var);
            coefficient.abs() > 1 && (row.width.is_some() || coefficient.signum() == sign)
        };
        Vec::from_iter(rows.rows.extract_if(.., is_steep)).into_iter().for_each(|row| self.round(rows, row));
    }

    /// The best exact way to eliminate a variable, and how many rows it pairs.
    fn way(&self, rows: &Conjunction, var: Var) -> Option<(Way, usize)> {
        let (mut below, mut above, mut roomy) = (Bounds::default(), Bounds::default(), 0);
        for row in rows.rows.iter().filter(|row| row.has(var)) {
            let coefficient = row.term.coefficient(var);
            let (size, is_slab) = (coefficient.abs(), row.width.is_some());
            let is_coupled = size > 1 && self.stride(&row.term) != size;
            for (bounds, _) in [(&mut below, 1), (&mut above, -1)]
                .into_iter()
                .filter(|(_, sign)| is_slab || coefficient.signum() == *sign)
            {
                *bounds = Bounds {
                    rows: bounds.rows + 1,
                    steep: bounds.steep + usize::from(size > 1),
                    coupled: bounds.coupled + usize::from(is_coupled),
                };
            }
            // Any `a` integers in a row hold a multiple of `a`, so such a slab never fails against its own other side.
            roomy += usize::from(size > 1 && row.width.as_ref().is_some_and(|width| width + 1 >= size));
        }
        let by_quotients = [(below, 1), (above, -1)].into_iter().filter(|(bounds, _)| bounds.coupled == 0);
        let way = match below.steep * above.steep == roomy {
            true => Way::Shadow,
            false => by_quotients.map(|(bounds, sign)| Way::Quotients { count: bounds.steep, sign }).min()?,
        };
        Some((way, below.rows * above.rows))
    }

    /// Replaces a variable's rows by their real shadow, or by their dark one.
    pub fn project(&mut self, rows: &mut Conjunction, var: Var, is_dark: bool) -> Result<(), Stop> {
        let counts = &mut self.solver.rows.context.counts;
        *if is_dark { &mut counts.dark_shadows } else { &mut counts.exact_projections } += 1;
        let mut sides = Vec::with_capacity(8);
        for Row { term, width } in rows.rows.extract_if(.., |row| row.has(var)) {
            let coefficient = term.coefficient(var);
            sides.extend(width.map(|width| (-&coefficient, opposite(&term, &width))));
            sides.push((coefficient, term));
        }
        let bounds = |sign: i32| sides.iter().filter(move |(coefficient, _)| coefficient.signum() == sign);
        let uppers = bounds(-1).count();
        for (b, lower) in bounds(1) {
            self.spend_rows(uppers, rows)?;
            for (a, upper) in bounds(-1).map(|(a, upper)| (-a, upper)) {
                let mut shadow = Term::combined(&a, lower, b, upper);
                if is_dark {
                    shadow.add_constant(&-((a - 1) * (b - 1)));
                }
                rows.add(shadow, None);
            }
        }
        Ok(())
    }

    /// Drops each row that the others imply. Slabs stay, since they show where a variable has few values.
    fn prune(&mut self, rows: &mut Conjunction) -> Result<(), Stop> {
        let mut region = Region::default();
        let point = region.point_of(&mut rows.sides(), self.variables, self.solver)?;
        rows.is_empty = point.is_none();
        rows.rows.sort_by_key(|row| row.term.vars().len());
        for at in (0..if rows.is_empty { 0 } else { rows.rows.len() }).rev() {
            if rows.rows[at].width.is_none() {
                let row = rows.rows.remove(at);
                if region.point_of(&mut rows.sides().chain([-&row.term - 1]), self.variables, self.solver)?.is_some() {
                    rows.rows.insert(at, row);
                }
            }
        }
        Ok(())
    }

    /// Drops rows that the hidden variables can raise for ever while they lower none. Tells if there were any.
    fn escape(&mut self, rows: &mut Conjunction) -> Result<bool, Stop> {
        let slope = |term: &Term| Term::affine(self.variables.hidden(term).cloned(), 0);
        let slopes = Vec::from_iter(rows.sides().map(|side| slope(&side)));
        let rising = slopes.iter().sum::<Term>() - 1;
        let ray = Region::default().point_of(&mut slopes.into_iter().chain([rising]), self.variables, self.solver)?;
        let Some(ray) = ray else { return Ok(false) };
        rows.rows.retain(|row| slope(&row.term).evaluate(ray.values()).is_none_or(|rate| rate.is_zero()));
        Ok(true)
    }

    /// The rows, none of which has a hidden variable, without the quotients that they can do without.
    fn piece(&self, mut rows: Conjunction) -> Piece {
        while let Some((at, (dividend, divisor))) =
            (rows.rows.iter().enumerate()).find_map(|(at, row)| Some((at, self.variables.without_quotient(&row.term)?)))
        {
            let width = rows.rows.remove(at).width.map(|width| (width + 1) * divisor - 1);
            rows.add(dividend, width);
        }
        let mut piece = Vec::with_capacity(2 * rows.rows.len());
        for Row { term, width } in rows.rows {
            let upper = width.map(|width| opposite(&term, &width));
            piece.push(term);
            piece.extend(upper);
        }
        piece.extend(rows.is_empty.then(|| Term::from(-1)));
        piece
    }
}
