//! Sets and relations of named tuples, which mean what they mean in isl.
//!
//! `{ S[i] -> A[i + 1]; S[i] -> B[2i] }` has two *parts*, one for each [space]. A part is a formula over the parameters and
//! then its dimensions. An operation pairs the parts whose tuples fit, and joins their formulas: the range of the first part is
//! `exists i : a = i + 1`. That needs no solver. Quantifiers are eliminated when a question is asked.

mod algebra;
mod questions;
mod space;

pub use questions::Point;
pub(crate) use space::Space;
pub use space::Tuple;

use crate::{Error, Formula, IslSet, Term, Var};
use indexmap::{IndexMap, IndexSet};
use std::ops::Range;

/// A union of sets and relations of integer tuples, over symbolic parameters.
///
/// Tuples match by their names and lengths, dimensions by position, and parameters by name. An operation on relations
/// leaves out any set in its operand, as isl leaves out the pairs of spaces that do not fit.
///
/// ```
/// use omega::{Relation, Solver};
///
/// let writes = Relation::parse("[n] -> { S[i] -> A[2i] : 0 <= i < n }")?;
/// let reads = Relation::parse("[n] -> { S[i] -> A[2i - 6] : 0 <= i < n; T[] -> B[0] }")?;
/// let distances = writes.then(&reads.inverse()).deltas();
/// assert_eq!(distances.to_isl(&mut Solver::default())?, "[n] -> { S[i] : i = 3 and n >= i + 1 }");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Relation {
    params: IndexSet<String>,
    parts: IndexMap<Space, Part>,
}

#[derive(Clone, Debug)]
struct Part {
    /// What to call the dimensions. After an operation, two may have the same name.
    names: Vec<String>,
    condition: Formula,
}

impl Relation {
    /// Reads isl's notation. See [`IslSet`].
    pub fn parse(text: &str) -> Result<Relation, Error> {
        IslSet::parse(text).map(|set| Relation::from(&set))
    }

    /// A union of maps, each with its two tuples, names for their dimensions, and a condition. That is on the parameters and
    /// then the dimensions; any further variable may take any value. A parameter that is listed again is the same one.
    pub fn from_maps(
        params: &[String],
        maps: impl IntoIterator<Item = ([Tuple; 2], Vec<String>, Formula)>,
    ) -> Relation {
        let mut distinct = IndexSet::new();
        let places = Vec::from_iter(params.iter().map(|name| distinct.insert_full(name.clone()).0));
        let place =
            |var: Var| places.get(var.index()).copied().unwrap_or_else(|| var.index() - places.len() + distinct.len());
        let parts = maps.into_iter().map(|(tuples, mut names, condition)| {
            names.resize(tuples[0].len + tuples[1].len, String::new());
            let body = condition.substitute(|var| Var::at(place(var)).into());
            let hidden = body.variables().into_iter().filter(|var| var.index() >= distinct.len() + names.len());
            let condition = Formula::exists(hidden, body);
            (tuples.into(), Part { names, condition })
        });
        Relation::of(&distinct, parts)
    }

    /// Whether isl reads the text as the name of a tuple, a dimension or a parameter.
    pub fn is_name(text: &str) -> bool {
        const RESERVED: &str =
            "and or not mod true false exists implies min max floor ceil floord ceild rat infty infinity nan";
        let stem = text.trim_end_matches('\'');
        stem.starts_with(|c: char| !c.is_ascii_digit())
            && stem.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(stem))
    }

    /// For each space: its tuples, the names of its dimensions, and its condition on the parameters and then those.
    /// A set has one tuple, a map has two, and a set of parameters has none.
    pub fn parts(&self) -> impl Iterator<Item = (&[Tuple], &[String], &Formula)> {
        self.parts.iter().map(|(space, part)| (&space[..], &part.names[..], &part.condition))
    }

    /// The names of the parameters.
    pub fn params(&self) -> impl Iterator<Item = &str> {
        self.params.iter().map(String::as_str)
    }

    /// The union of parts over these parameters.
    fn of(params: &IndexSet<String>, parts: impl IntoIterator<Item = (Space, Part)>) -> Relation {
        let mut spaces: IndexMap<Space, (Vec<String>, Vec<Formula>)> = IndexMap::new();
        for (space, Part { names, condition }) in parts {
            spaces.entry(space).or_insert((names, Vec::new())).1.push(condition);
        }
        let join = |(space, (names, pieces))| (space, Part { names, condition: Formula::any(pieces) });
        Relation { params: params.clone(), parts: spaces.into_iter().map(join).collect() }
    }

    /// Both relations over one list of parameters.
    fn aligned(&self, other: &Relation) -> [Relation; 2] {
        let params = &self.params | &other.params;
        [self, other].map(|it| {
            let places = Vec::from_iter(it.params.iter().filter_map(|name| params.get_index_of(name)));
            let place = |at: usize| places.get(at).copied().unwrap_or_else(|| at - places.len() + params.len());
            let renumber = |(space, part): (&Space, &Part)| {
                let condition = part.condition.substitute(|var| Var::at(place(var.index())).into());
                (space.clone(), Part { names: part.names.clone(), condition })
            };
            Relation { params: params.clone(), parts: it.parts.iter().map(renumber).collect() }
        })
    }

    /// The variables of the dimensions at these positions. Those past a part's last are free to be bound.
    fn vars(&self, positions: Range<usize>) -> Vec<Var> {
        positions.map(|at| Var::at(self.params.len() + at)).collect()
    }

    /// A part's condition, with these variables for its dimensions.
    fn at(&self, part: &Part, dimensions: &[&[Var]]) -> Formula {
        let (first, dimensions) = (self.params.len(), dimensions.concat());
        part.condition.substitute(|var| Term::from(var.index().checked_sub(first).map_or(var, |at| dimensions[at])))
    }
}

impl std::str::FromStr for Relation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Relation, Error> {
        Relation::parse(text)
    }
}

impl From<&IslSet> for Relation {
    fn from(set: &IslSet) -> Relation {
        let name = |var: &Var| set.system().names()[var.index()].clone();
        let parts = set.spaces().zip(set.pieces()).map(|(space, (dimensions, piece))| {
            let mut places: IndexSet<Var> = set.params().iter().chain(dimensions).copied().collect();
            let visible = places.len();
            let body = piece.substitute(|var| Var::at(places.insert_full(var).0).into());
            let condition = Formula::exists((visible..places.len()).map(Var::at), body);
            (space.clone(), Part { names: dimensions.iter().map(name).collect(), condition })
        });
        Relation::of(&set.params().iter().map(name).collect(), parts)
    }
}
