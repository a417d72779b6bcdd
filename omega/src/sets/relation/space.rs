//! Spaces: the names and lengths of the tuples that points are written in.
//!
//! `A[i]` and `B[i]` lie in different spaces, and so do `[i, j]`, `[i] -> [j]` and `[[i] -> [j]]`. Points of different
//! spaces are never equal. The names of dimensions are no part of a space.

use std::fmt::{self, Display, Formatter};

/// A list of dimensions, or of tuples as in `Pair[A[i] -> B[j]]`. It prints as `Pair[A[_] -> B[_]]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tuple {
    pub(crate) name: String,
    /// The number of dimensions, with those of the tuples inside.
    pub(crate) len: usize,
    pub(crate) inner: Space,
}

impl Tuple {
    /// A flat tuple. One with no name has `""`.
    pub fn new(name: impl Into<String>, dimensions: usize) -> Tuple {
        Tuple { name: name.into(), len: dimensions, inner: Space::new() }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of its dimensions, with those of the tuples inside.
    pub fn dimensions(&self) -> usize {
        self.len
    }

    /// The tuples inside it.
    pub fn inner(&self) -> &[Tuple] {
        &self.inner
    }

    /// The tuple as text, with these for its dimensions.
    pub fn with<'a>(&'a self, dimensions: &'a [impl Display]) -> impl Display + 'a {
        fmt::from_fn(move |f| write(f, std::slice::from_ref(self), &mut dimensions.iter()))
    }
}

impl Display for Tuple {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write(f, std::slice::from_ref(self), &mut std::iter::repeat("_"))
    }
}

/// One tuple for a set and two for a relation. A condition on the parameters alone has none.
pub(crate) type Space = Vec<Tuple>;

/// The space with only the dimensions for which `kept` yields true.
pub(super) fn shrunk(space: &[Tuple], kept: &mut dyn Iterator<Item = bool>) -> Space {
    let shrink = |tuple: &Tuple| {
        let inner = shrunk(&tuple.inner, kept);
        let len = match inner[..] {
            [] => (&mut *kept).take(tuple.len).filter(|is_kept| *is_kept).count(),
            _ => inner.iter().map(|tuple| tuple.len).sum(),
        };
        Tuple { name: tuple.name.clone(), len, inner }
    };
    space.iter().map(shrink).collect()
}

/// Writes the tuples around these dimensions.
pub(super) fn write(f: &mut Formatter, space: &[Tuple], dimensions: &mut impl Iterator<Item: Display>) -> fmt::Result {
    for (at, tuple) in space.iter().enumerate() {
        write!(f, "{}{}[", if at > 0 { " -> " } else { "" }, tuple.name)?;
        match tuple.inner[..] {
            [] => write_list(f, dimensions.by_ref().take(tuple.len))?,
            _ => write(f, &tuple.inner, dimensions)?,
        }
        f.write_str("]")?;
    }
    Ok(())
}

pub(super) fn write_list(f: &mut Formatter, items: impl Iterator<Item: Display>) -> fmt::Result {
    items.enumerate().try_for_each(|(at, item)| write!(f, "{}{item}", if at > 0 { ", " } else { "" }))
}
