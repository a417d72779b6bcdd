//! A list of rows in one buffer: `[[1, 2], [3]]` is the cells `1, 2, 3` and the ends `2, 3`.
//!
//! A vector for each row would cost more to read than a small system costs to solve.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::{borrow::Cow, fmt};

#[derive(Debug)]
pub struct Matrix<N> {
    pub(super) cells: Vec<N>,
    pub(super) ends: Vec<usize>,
}

impl<N> Default for Matrix<N> {
    fn default() -> Self {
        Matrix { cells: Vec::new(), ends: Vec::new() }
    }
}

impl<N> Matrix<N> {
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[N]> {
        let mut start = 0;
        self.ends.iter().map(move |end| &self.cells[std::mem::replace(&mut start, *end)..*end])
    }

    /// Every row's cells, if all rows have this length.
    pub fn flat(&self, width: usize) -> Option<&[N]> {
        self.ends.iter().zip(1..).all(|(end, rows)| *end == rows * width).then_some(&self.cells)
    }

    pub fn map<M>(self, change: impl FnMut(N) -> M) -> Matrix<M> {
        Matrix { cells: self.cells.into_iter().map(change).collect(), ends: self.ends }
    }

    pub fn push(&mut self, row: impl Iterator<Item = N>) {
        self.cells.extend(row);
        self.ends.push(self.cells.len());
    }
}

impl<N: Serialize> Serialize for Matrix<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}

impl<'de, N: Deserialize<'de>> Deserialize<'de> for Matrix<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Matrix::default())
    }
}

impl<'de, N: Deserialize<'de>> Visitor<'de> for Matrix<N> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<Self, A::Error> {
        while rows.next_element_seed(Row(&mut self.cells))?.is_some() {
            self.ends.push(self.cells.len());
        }
        Ok(self)
    }
}

/// Reads one row onto the end of the cells.
struct Row<'a, N>(&'a mut Vec<N>);

impl<'de, N: Deserialize<'de>> DeserializeSeed<'de> for Row<'_, N> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, N: Deserialize<'de>> Visitor<'de> for Row<'_, N> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<(), A::Error> {
        while let Some(cell) = cells.next_element()? {
            self.0.push(cell);
        }
        Ok(())
    }
}

impl<N: JsonSchema> JsonSchema for Matrix<N> {
    fn schema_name() -> Cow<'static, str> {
        "Rows".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<Vec<N>>::json_schema(generator)
    }
}
