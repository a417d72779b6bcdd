//! Tensors: the memory that the operations touch.

use omega::{Int, Term};

/// The signed integers in a tensor at launch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Init {
    /// Every element has this value.
    Every(Int),
    /// The elements, which also give the length.
    List(Vec<Int>),
}

/// A tensor. Different tensors never overlap, so arguments that alias must be one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tensor {
    /// Its name.
    pub name: String,
    /// The bytes in an element.
    pub elem_size: u32,
    /// The number of elements, over the parameters. Accesses outside are taken not to happen.
    pub length: Option<Term>,
    /// Its contents, if they are known integers.
    pub init: Option<Init>,
}

impl Tensor {
    /// A tensor of 4-byte elements, of unknown length and contents.
    pub fn new(name: impl Into<String>) -> Tensor {
        Tensor { name: name.into(), elem_size: 4, length: None, init: None }
    }

    /// Sets the bytes in an element.
    pub fn elem_size(self, elem_size: u32) -> Tensor {
        Tensor { elem_size, ..self }
    }

    /// Sets the number of elements.
    pub fn length(self, length: impl Into<Term>) -> Tensor {
        Tensor { length: Some(length.into()), ..self }
    }

    /// Sets the contents.
    pub fn init(self, init: Init) -> Tensor {
        Tensor { init: Some(init), ..self }
    }

    /// The value at launch of an element, if that is known.
    pub(crate) fn initial(&self, index: &Int) -> Option<&Int> {
        match self.init.as_ref()? {
            Init::Every(value) => Some(value),
            Init::List(values) => values.get(usize::try_from(index.to_i64()?).ok()?),
        }
    }
}

/// A tensor of one [`Builder`](crate::Builder).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TensorId(pub(crate) usize);
