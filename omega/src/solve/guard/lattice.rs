//! Lenstra, Lenstra and Lovász's basis reduction, steered by floats and carried out exactly.
//!
//! The columns (1000, 1001) and (999, 1000) are long and nearly parallel. Subtracting one from the other
//! gives (1, 1), and 999 times that from the second gives (0, 1): the same lattice in a short basis.
//! Floats only pick the multiples, so a rounding error can make the basis worse but never wrong.

use crate::solve::Meter;
use crate::solve::engine::OrHalt;
use crate::solve::engine::word::{Estimate, Word};

/// `column` gained `times` the column `along`. No column means the origin.
pub(super) struct Move<W> {
    pub column: Option<usize>,
    pub along: usize,
    pub times: W,
}

/// About `entries · 2^exponent`. The shared exponent lets floats follow numbers of any length.
#[derive(Clone, Default)]
struct Sketch {
    entries: Vec<f64>,
    exponent: i32,
}

/// A column of the reduced prefix, and its part at right angles to the earlier ones.
#[derive(Clone, Default)]
struct Reduced {
    sketch: Sketch,
    normal: Vec<f64>,
    norm: f64,
}

pub(super) struct Lattice<W> {
    pub columns: Vec<Vec<W>>,
    /// The columns that are not zero, from short to long.
    pub order: Vec<usize>,
    pub moves: Vec<Move<W>>,
    /// One over the length of each row's range.
    weights: Vec<Estimate>,
    /// Each row's value at the origin, counted from the middle of its range: at first, and now.
    first_offsets: Vec<W>,
    offsets: Vec<W>,
    prefix: Vec<Reduced>,
}

/// Lovász's constant: a swap must shorten a column at least this much. A rough reduction takes far fewer swaps.
pub(super) const THOROUGH: f64 = 0.99;
pub(super) const ROUGH: f64 = 0.6;

/// A multiple no larger than this is not taken. It lies above one half, so that rounding errors cannot add and
/// subtract the same column by turns.
const SIZE_REDUCED: f64 = 0.51;

/// The leading bits of a multiple that are taken from a float, which has 53.
const TRUSTED_BITS: i32 = 50;

/// A column is shortened in a few passes, and one more for so many of its bits. A pass removes far more unless
/// rounding errors lead it astray, and then stopping costs only quality.
const SPARE_PASSES: u64 = 4;
const BITS_PER_PASS: u64 = 8;

/// The swaps that are allowed for each pair of columns and each bit of the weighted entries.
const SWAPS_PER_BIT: u64 = 8;

/// The most bits in the mantissa of a word's estimate.
const MANTISSA_BITS: u64 = 128;

impl<W: Word> Lattice<W> {
    pub fn new<'a>(columns: Vec<Vec<W>>, ranges: impl Iterator<Item = &'a [W; 2]>) -> OrHalt<Self>
    where
        W: 'a,
    {
        let (mut weights, mut offsets) = (Vec::new(), Vec::new());
        for [lower, upper] in ranges {
            weights.push(W::from(1).estimate().over(lower.plus(upper)?.max(W::default()).plus(&1.into())?.estimate()));
            offsets.push(lower.minus(upper)?.over(&2.into()));
        }
        let (order, prefix) = ((0..columns.len()).collect(), vec![Reduced::default(); columns.len() + 1]);
        Ok(Lattice { columns, order, moves: Vec::new(), weights, first_offsets: offsets.clone(), offsets, prefix })
    }

    /// How much moving the origin added to a row.
    pub fn shift(&self, row: usize) -> OrHalt<W> {
        self.offsets[row].minus(&self.first_offsets[row])
    }

    /// The length of the longest entry in the columns that are left.
    pub fn bits(&self) -> u64 {
        self.order.iter().flat_map(|column| &self.columns[*column]).map(W::bits).max().unwrap_or(0)
    }

    /// Adds a multiple of the column `along` to another, or to the origin.
    pub fn add(&mut self, column: Option<usize>, along: usize, times: W, meter: &mut Meter) -> OrHalt {
        let mut exact = std::mem::take(column.map_or(&mut self.offsets, |column| &mut self.columns[column]));
        add_multiple(&mut exact, &times, &self.columns[along], meter)?;
        *column.map_or(&mut self.offsets, |column| &mut self.columns[column]) = exact;
        self.moves.push(Move { column, along, times });
        Ok(())
    }

    /// Reduces the columns, then moves the origin to a lattice point near the middle (Babai's method).
    pub fn reduce(&mut self, shrink: f64, meter: &mut Meter) -> OrHalt {
        let bits = self.bits() + self.weights.len() as u64;
        let spread = self
            .weights
            .iter()
            .map(|range| u64::from(range.exponent.unsigned_abs()) + MANTISSA_BITS)
            .max()
            .unwrap_or(0);
        // Exact arithmetic would end well within this; rounding errors must not loop for ever.
        let mut swaps = SWAPS_PER_BIT * (self.order.len() as u64).pow(2) * (bits + spread);
        let mut k = 0;
        while k < self.order.len() {
            self.shorten(k, Some(self.order[k]), meter)?;
            meter.hold(self.moves.len() * 4 * size_of::<Move<W>>())?;
            if self.columns[self.order[k]].iter().all(W::is_zero) {
                self.order.remove(k);
                continue;
            }
            let (done, [this, ..]) = self.prefix.split_at_mut(k) else { break };
            this.normal.clone_from(&this.sketch.entries);
            let mut last_part = 0.0;
            for earlier in done.iter() {
                let mu = dot(&this.normal, &earlier.normal) / earlier.norm;
                subtract(&mut this.normal, mu, &earlier.normal);
                last_part = mu * mu * earlier.norm;
            }
            this.norm = dot(&this.normal, &this.normal).max(f64::MIN_POSITIVE);
            let shorter = done.last().is_some_and(|last| {
                let exponent = 2 * (this.sketch.exponent - last.sketch.exponent);
                Estimate { mantissa: (this.norm + last_part) / last.norm, exponent }.value() < shrink
            });
            if shorter && swaps > 0 {
                self.order.swap(k - 1, k);
                (k, swaps) = (k - 1, swaps - 1);
            } else {
                k += 1;
            }
        }
        self.shorten(self.order.len(), None, meter)
    }

    /// Takes from a column, or from the origin, the nearest multiples of the first `k` columns.
    /// Floats give [`TRUSTED_BITS`] of each multiple, so long numbers need several passes.
    fn shorten(&mut self, k: usize, column: Option<usize>, meter: &mut Meter) -> OrHalt {
        let mut exact = std::mem::take(column.map_or(&mut self.offsets, |column| &mut self.columns[column]));
        let (done, [this, ..]) = self.prefix.split_at_mut(k) else { return Ok(()) };
        let sketch = &mut this.sketch;
        sketch.draw(&exact, &self.weights);
        for _ in 0..SPARE_PASSES + exact.iter().map(W::bits).max().unwrap_or(0) / BITS_PER_PASS {
            meter.spend((k + 1) * exact.len() / 2)?;
            let mut moved = false;
            for (earlier, &along) in done.iter().zip(&self.order).rev() {
                let exponent = sketch.exponent - earlier.sketch.exponent;
                let mu = dot(&sketch.entries, &earlier.normal) / earlier.norm;
                let Some((times, rounded)) = nearest::<W>(Estimate { mantissa: -mu, exponent })? else { continue };
                add_multiple(&mut exact, &times, &self.columns[along], meter)?;
                subtract(&mut sketch.entries, -rounded, &earlier.sketch.entries);
                self.moves.push(Move { column, along, times });
                moved = true;
            }
            if !moved {
                break;
            }
            sketch.draw(&exact, &self.weights);
        }
        *column.map_or(&mut self.offsets, |column| &mut self.columns[column]) = exact;
        Ok(())
    }
}

impl Sketch {
    fn draw<W: Word>(&mut self, exact: &[W], weights: &[Estimate]) {
        let weighted = || exact.iter().zip(weights).map(|(entry, weight)| entry.estimate().times(*weight));
        let exponents = weighted().filter(|entry| entry.mantissa != 0.0).map(|entry| entry.exponent);
        self.exponent = if W::IS_LONG { exponents.max().unwrap_or(0) } else { 0 };
        let scaled = |entry: Estimate| Estimate { exponent: entry.exponent - self.exponent, ..entry }.value();
        self.entries.clear();
        self.entries.extend(weighted().map(|entry| if W::IS_LONG { scaled(entry) } else { entry.mantissa }));
    }
}

fn add_multiple<W: Word>(column: &mut [W], times: &W, along: &[W], meter: &mut Meter) -> OrHalt {
    meter.spend(if W::IS_LONG { 0 } else { column.len() })?;
    for (entry, other) in column.iter_mut().zip(along) {
        meter.spend(if W::IS_LONG { entry.cost() } else { 0 })?;
        *entry = entry.plus_product(times, other)?;
    }
    Ok(())
}

/// An integer near `x`, unless that is 0, and the same integer on the scale of `x`'s mantissa.
fn nearest<W: Word>(x: Estimate) -> OrHalt<Option<(W, f64)>> {
    if !x.mantissa.is_normal() || x.value().abs() <= SIZE_REDUCED {
        return Ok(None);
    }
    let zeros = (x.log2() - TRUSTED_BITS).max(0);
    let leading = Estimate { exponent: x.exponent - zeros, ..x }.value().round();
    let mut integer = crate::Int::from(leading as i64);
    if zeros > 0 {
        integer = crate::Int::from_big(&*integer.big() << zeros);
    }
    Ok(Some((W::from_int(&integer)?, Estimate { mantissa: leading, exponent: zeros - x.exponent }.value())))
}

/// Four sums, so that they can be one vector.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let sums = a.iter().zip(b).fold([0.0; 4], |sums, (a, b)| [0, 1, 2, 3].map(|at| sums[at] + a[at] * b[at]));
    a_rest.iter().zip(b_rest).map(|(a, b)| a * b).chain(sums).sum()
}

fn subtract(from: &mut [f64], times: f64, other: &[f64]) {
    from.iter_mut().zip(other).for_each(|(entry, other)| *entry -= times * other);
}
