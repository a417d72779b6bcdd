//! Perfect nests with constant bounds, and their tilings. Both are plain data.
//!
//! In a nest of two loops, coordinates 0 and 1 are the tile and the remainder of the first, and 2 and 3
//! those of the second. With sizes `[2, 2]` and the permutation `[0, 2, 1, 3]`, iteration (1, 5) has
//! the key (0, 2, 1, 1). A nest is checked as a [`Program`] of one statement.

use super::error::Error;
use super::program::{MAX_LOOPS, Program, Reference, Statement};
use omega::{Formula, Int, Term, Var};
use std::ops::RangeInclusive;

/// A subscript: `constant + Σ coefficients[k] · i[k]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Affine {
    /// One for each loop, from the outermost.
    pub coefficients: Vec<i64>,
    /// What is added to the sum.
    pub constant: i64,
}

/// A read or write of an array element in a [`Nest`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// A label. Within one iteration, the reads under a label come before its writes.
    pub statement: String,
    /// The array. Different names never overlap.
    pub array: String,
    /// Whether the element is written.
    pub is_write: bool,
    /// The subscripts. A scalar has none.
    pub subscripts: Vec<Affine>,
}

impl Access {
    /// A read of a scalar, until [`Access::index`] adds subscripts.
    pub fn read(array: impl Into<String>) -> Access {
        Access { statement: String::new(), array: array.into(), is_write: false, subscripts: Vec::new() }
    }

    /// A write. See [`Access::read`].
    pub fn write(array: impl Into<String>) -> Access {
        Access { is_write: true, ..Access::read(array) }
    }

    /// Adds a subscript.
    pub fn index(mut self, coefficients: impl Into<Vec<i64>>, constant: i64) -> Access {
        self.subscripts.push(Affine { coefficients: coefficients.into(), constant });
        self
    }
}

/// Perfectly nested loops with constant bounds, and the accesses in their body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Nest {
    /// The values of each counter, from the outermost loop. A range may be empty.
    pub loops: Vec<RangeInclusive<i64>>,
    /// What each iteration does.
    pub accesses: Vec<Access>,
}

impl Nest {
    /// Loops with an empty body.
    pub fn new(loops: impl IntoIterator<Item = RangeInclusive<i64>>) -> Nest {
        Nest { loops: loops.into_iter().collect(), accesses: Vec::new() }
    }

    /// Adds an access to the body.
    pub fn access(mut self, access: Access) -> Nest {
        self.accesses.push(access);
        self
    }

    /// The nest as one statement, `S`, over `i0`, `i1`, … Its references are the accesses, in order.
    pub fn program(&self) -> Result<Program, Error> {
        let depth = self.loops.len();
        Error::at_most(MAX_LOOPS, "loops in a nest", depth)?;
        let bounds = self.loops.iter().enumerate().flat_map(|(k, range)| {
            let lower = Term::affine([(Var::at(k), 1)], -Int::from(*range.start()));
            [lower, Term::affine([(Var::at(k), -1)], *range.end())].map(Formula::Ge)
        });
        let mut statement = Statement::new("S".into(), (0..depth).map(counter).collect());
        statement.domain = Formula::all(bounds);
        statement.order = (0..depth).map(|k| Var::at(k).into()).collect();
        statement.references.reserve(self.accesses.len());
        let mut label = 0;
        for (number, access) in self.accesses.iter().enumerate() {
            if let Some(at) = access.subscripts.iter().position(|subscript| subscript.coefficients.len() != depth) {
                let found = access.subscripts[at].coefficients.len();
                let cause = format!("needs one number for each of the {depth} loops, but has {found}");
                return Err(Error::invalid(format!("Nest.Accesses[{number}].Index[{at}].Coef"), cause));
            }
            let term = |index: &Affine| {
                Term::affine((0..).map(Var::at).zip(index.coefficients.iter().copied()), index.constant)
            };
            label += usize::from(number > 0 && self.accesses[number - 1].statement != access.statement);
            let mut reference =
                Reference::new(access.array.clone(), access.subscripts.iter().map(term).collect(), access.is_write);
            reference.turn += 2 * label;
            statement.references.push(reference);
        }
        Ok(Program::of(Vec::new(), Formula::default(), vec![statement]))
    }
}

fn counter(k: usize) -> String {
    let digits = [k / 10, k % 10].map(|digit| char::from(b'0' + digit as u8));
    ['i'].into_iter().chain(digits.into_iter().skip(usize::from(k < 10))).collect()
}

/// A tiling of a [`Nest`], with its coordinates in any order.
///
/// ```
/// use legality::Schedule;
///
/// let key = Schedule::tiled([2, 2]).key(&[1, -5])?;
/// assert_eq!(key, [0, -3, 1, 1]);
/// # Ok::<(), legality::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Schedule {
    /// The tile size of each loop, at least 1.
    pub sizes: Vec<i64>,
    /// The coordinates, most significant first: `2k` is the tile of loop `k`, and `2k + 1` its remainder.
    pub perm: Vec<usize>,
}

impl Schedule {
    /// Any order of the coordinates. It is validated when it is used.
    pub fn new(sizes: impl Into<Vec<i64>>, perm: impl Into<Vec<usize>>) -> Schedule {
        Schedule { sizes: sizes.into(), perm: perm.into() }
    }

    /// Ordinary tiling: all the tiles, then all the remainders.
    pub fn tiled(sizes: impl Into<Vec<i64>>) -> Schedule {
        let sizes = sizes.into();
        let coordinates = |first: usize| (first..2 * sizes.len()).step_by(2);
        Schedule { perm: coordinates(0).chain(coordinates(1)).collect(), sizes }
    }

    /// Each tile followed by its remainder, which is the original order.
    pub fn interleaved(sizes: impl Into<Vec<i64>>) -> Schedule {
        let sizes = sizes.into();
        Schedule { perm: (0..2 * sizes.len()).collect(), sizes }
    }

    /// The key of an iteration. Iterations run in the lexicographic order of their keys.
    pub fn key(&self, iteration: &[i64]) -> Result<Vec<i64>, Error> {
        self.validate(iteration.len())?;
        let coordinate = |at: &usize| [i64::div_euclid, i64::rem_euclid][at % 2](iteration[at / 2], self.sizes[at / 2]);
        Ok(self.perm.iter().map(coordinate).collect())
    }

    /// The key as terms over the counters, the first of which is variable `first`.
    pub(crate) fn terms(&self, first: usize, depth: usize) -> Result<Vec<Term>, Error> {
        self.validate(depth)?;
        let coordinate = |at: &usize| {
            let (counter, size) = (Term::from(Var::at(first + at / 2)), self.sizes[at / 2]);
            let term = if at.is_multiple_of(2) { counter.floor_div(size) } else { counter.modulo(size) };
            term.map_err(|error| Error::Notation { place: "Schedule.Sizes".into(), error })
        };
        self.perm.iter().map(coordinate).collect()
    }

    fn validate(&self, depth: usize) -> Result<(), Error> {
        let Schedule { sizes, perm } = self;
        Error::at_most(MAX_LOOPS, "loops in a nest", depth)?;
        if sizes.len() != depth {
            return Err(Error::invalid(
                "Schedule.Sizes",
                format!("needs one size for each of the {depth} loops, but has {}", sizes.len()),
            ));
        }
        if let Some(at) = sizes.iter().position(|size| *size < 1) {
            return Err(Error::invalid(
                format!("Schedule.Sizes[{at}]"),
                format!("a tile size must be at least 1, not {}", sizes[at]),
            ));
        }
        if perm.len() != 2 * depth {
            let cause = format!("needs {} coordinates, two for each loop, but has {}", 2 * depth, perm.len());
            return Err(Error::invalid("Schedule.Perm", cause));
        }
        for (at, coordinate) in perm.iter().enumerate() {
            let cause = match coordinate {
                _ if *coordinate >= perm.len() => {
                    format!("there is no coordinate {coordinate}; they run from 0 to {}", perm.len() - 1)
                }
                _ if perm[..at].contains(coordinate) => format!("coordinate {coordinate} appears twice"),
                _ => continue,
            };
            return Err(Error::invalid(format!("Schedule.Perm[{at}]"), cause));
        }
        Ok(())
    }
}
