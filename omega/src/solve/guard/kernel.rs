//! Keeps the numbers short while many dense equalities are solved.
//!
//! Substitution doubles the digits with each dense equality, though the answer needs few. So the solutions are kept as
//! an origin and a basis. For `7x + 12y + 31z = 17`, Euclid's algorithm on the columns leaves one column on which the
//! left side is 1, and two on which it is 0. The origin moves 17 along the first, which is then dropped. The other two
//! are reduced, to `(-1, -2, 1)` and `(-11, 9, -1)` or the like, and the origin to a solution near zero.
//!
//! All of that is only a change of variables. It makes the equalities triangular, and the usual steps solve them.

use super::lattice::{Lattice, ROUGH, THOROUGH};
use crate::solve::engine::problem::{Problem, Row, Sides, is_equality, nearest_zero, width};
use crate::solve::engine::{Engine, OrHalt, word::Word};
use crate::solve::pugh::Image;
use log::debug;
use std::collections::{BTreeSet, BinaryHeap};

/// An equality is dense if this many of its coefficients are beyond ±1.
pub(crate) const DENSE_TERMS: usize = 5;

/// Fewer dense equalities than this cost less by substitution.
pub(crate) const DENSE_EQUALITIES: usize = 3;

/// The same where all variables have both bounds, which keep the model small anyway.
const BOXED_EQUALITIES: usize = 6;

/// The basis is a square matrix. Past this many variables, it is kept only for equalities that fill an eighth of theirs.
const SPARSE_VARS: usize = 200;

/// The basis is reduced when its numbers have doubled in length, with this many bits to spare. A reduction costs much
/// even if it finds little.
const SPARE_BITS: u64 = 16;

impl<W: Word> Engine<'_, W> {
    fn is_dense(&self, row: &Row<W>) -> bool {
        self.mem.terms[row.terms.range()].iter().filter(|(_, a)| !a.is_unit()).count() >= DENSE_TERMS
    }

    /// Makes triangular the equalities that are linked to this one, if enough are dense. Tells whether it did,
    /// and then the problem has this equality back.
    pub fn triangulate(&mut self, problem: &mut Problem<W>, first: &Row<W>) -> OrHalt<bool> {
        if !self.is_dense(first) {
            return Ok(false);
        }
        let (equalities, vars) = self.linked_equalities(problem, first)?;
        let terms: usize = equalities.iter().map(|row| row.terms.len()).sum();
        let is_sparse = vars.len() > SPARSE_VARS && 8 * terms < equalities.len() * vars.len();
        let is_boxed = vars.iter().all(|var| matches!(problem.bounds[*var as usize], [Some(_), Some(_)]));
        let fewest = if is_boxed { BOXED_EQUALITIES } else { DENSE_EQUALITIES };
        if is_sparse || equalities.iter().filter(|row| self.is_dense(row)).count() < fewest {
            return Ok(false);
        }
        debug!("lattice reduction of the solutions of {} equalities in {} variables", equalities.len(), vars.len());
        self.context.counts.reductions += 1;
        self.context.meter.hold(4 * vars.len() * vars.len() * size_of::<W>())?;
        let identity = (0..vars.len()).map(|at| (0..vars.len()).map(|other| i32::from(at == other).into()).collect());
        let mut lattice = Lattice::new(identity.collect(), ranges(problem, &vars)?.iter())?;
        let mut bits = 1;
        for equality in &equalities {
            if !self.restrict(&mut lattice, equality, &vars)? {
                break;
            }
            if lattice.bits() > 2 * bits + SPARE_BITS {
                lattice.reduce(ROUGH, &mut self.context.meter)?;
                bits = lattice.bits();
            }
        }
        lattice.reduce(THOROUGH, &mut self.context.meter)?;
        self.note_moves(&mut lattice, &vars);
        let mut images = Vec::new();
        for (at, var) in vars.iter().enumerate() {
            let terms = self.store(vars.iter().zip(&lattice.columns).map(|(var, column)| (*var, column[at].clone())));
            images.push(Image { var: *var, terms, constant: lattice.shift(at)? });
        }
        problem.rows.push(first.clone());
        self.change_variables(problem, &images).map(|()| true)
    }

    /// The equalities that a chain of shared variables links to the first, and all their variables.
    fn linked_equalities(&mut self, problem: &Problem<W>, first: &Row<W>) -> OrHalt<(Vec<Row<W>>, Vec<u32>)> {
        let vars_of = |row: &Row<W>| self.mem.terms[row.terms.range()].iter().map(|(var, _)| *var);
        let mut vars: BTreeSet<u32> = vars_of(first).collect();
        let mut rest: Vec<&Row<W>> = problem.rows.iter().filter(|row| is_equality(&row.sides)).collect();
        let mut linked = vec![first.clone()];
        loop {
            self.context.meter.spend(rest.iter().map(|row| row.terms.len()).sum())?;
            let before = linked.len();
            linked.extend(rest.extract_if(.., |row| vars_of(row).any(|var| vars.contains(&var))).cloned());
            if linked.len() == before {
                return Ok((linked, vars.into_iter().collect()));
            }
            vars.extend(linked[before..].iter().flat_map(vars_of));
        }
    }

    /// Leaves only the points of the lattice that satisfy the equality. Tells whether there are any.
    fn restrict(&mut self, lattice: &mut Lattice<W>, equality: &Row<W>, vars: &[u32]) -> OrHalt<bool> {
        let (terms, meter) = (&self.mem.terms[equality.terms.range()], &mut self.context.meter);
        let mut constant = equality.sides[0].as_ref().map(|side| side.constant.clone()).unwrap_or_default();
        let mut rates: Vec<(W, usize)> = lattice.order.iter().map(|column| (W::default(), *column)).collect();
        for (var, coefficient) in terms {
            let row = vars.partition_point(|other| other < var);
            constant = constant.plus_product(coefficient, &lattice.shift(row)?)?;
            meter.spend(rates.len() * constant.cost())?;
            for (rate, column) in &mut rates {
                *rate = rate.plus_product(coefficient, &lattice.columns[*column][row])?;
            }
        }
        // Brun's algorithm: the largest rate is reduced by the next, which keeps the multiples and the columns small.
        let sized = |(rate, column): (W, usize)| Ok((rate.magnitude()?, rate.sign(), column));
        let mut heap = rates.into_iter().map(sized).collect::<OrHalt<BinaryHeap<_>>>()?;
        while let Some((size, sign, column)) = heap.pop().filter(|(size, ..)| !size.is_zero()) {
            let Some((next, next_sign, along)) = heap.peek().filter(|(next, ..)| !next.is_zero()) else {
                let steps = constant.over(&size);
                lattice.order.retain(|other| *other != column);
                lattice.add(None, column, steps.times(&W::from(-sign))?, meter)?;
                return Ok(steps.times(&size)? == constant);
            };
            let times = size.over(next);
            lattice.add(Some(column), *along, times.times(&W::from(-sign * next_sign))?, meter)?;
            heap.push((size.minus(&times.times(next)?)?, sign, column));
        }
        Ok(constant.is_zero())
    }
}

/// The range that weighs each variable. One without both bounds counts as the widest, around its value nearest zero.
fn ranges<W: Word>(problem: &Problem<W>, vars: &[u32]) -> OrHalt<Vec<[W; 2]>> {
    let bounds = || vars.iter().map(|var| &problem.bounds[*var as usize]);
    let widest = bounds().filter_map(|bounds| width(bounds).ok()?).max().unwrap_or_default();
    let range = |bounds: &Sides<W>| match bounds {
        [Some(lower), Some(upper)] => Ok([lower.constant.clone(), upper.constant.clone()]),
        _ => Ok([widest.minus(&nearest_zero(bounds)?)?, widest.plus(&nearest_zero(bounds)?)?]),
    };
    bounds().map(range).collect()
}
