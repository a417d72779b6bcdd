//! Types. `double (*a)[n]` is a pointer to an array whose length is a symbol of its own.

use super::SymbolId;
use omega::Int;
use std::rc::Rc;

/// An integer type. `_Bool` has one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    pub bits: u32,
    pub is_signed: bool,
    /// `_Bool` makes 1 of 2, where a bit-field of one bit makes 0.
    pub is_bool: bool,
}

impl Integer {
    pub const BOOL: Integer = Integer { bits: 1, is_signed: false, is_bool: true };

    pub fn new(bits: u32, is_signed: bool) -> Integer {
        Integer { bits, is_signed, is_bool: false }
    }

    /// How many values it has.
    pub fn modulus(self) -> Int {
        (0..self.bits).fold(Int::ONE, |power, _| power * 2)
    }

    pub fn least(self) -> Int {
        if self.is_signed { -Integer { bits: self.bits - 1, ..self }.modulus() } else { Int::ZERO }
    }

    pub fn greatest(self) -> Int {
        self.least() + self.modulus() - 1
    }

    /// Whether it has every value of the other.
    pub fn holds(self, other: Integer) -> bool {
        match (self.is_signed, other.is_signed) {
            (false, true) => false,
            (true, false) => self.bits > other.bits,
            (true, true) | (false, false) => self.bits >= other.bits,
        }
    }

    /// The value that a conversion to this type gives, as gcc and clang define it.
    pub fn wrap(self, value: &Int) -> Int {
        if self == Integer::BOOL {
            return Int::from(i64::from(!value.is_zero()));
        }
        (value - self.least()).mod_floor(&self.modulus()).unwrap_or_default() + self.least()
    }
}

/// A real or complex floating type. The wider of two is the greater, as far as that is known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Float {
    /// `float` and `double`, which have one size on every target.
    Bytes(u32),
    /// Any other, by a spelling that tells it from the rest.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Known(Int),
    Variable(SymbolId),
    Unknown,
}

/// A position in [`Unit::records`](super::Unit::records).
pub type RecordId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Integer(Integer),
    Float(Float),
    Pointer(Rc<Type>),
    Array(Rc<Type>, Length),
    Record(RecordId),
    /// A function with this result.
    Function(Rc<Type>),
    /// A type that is not modelled. The text follows "it is".
    Unknown(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: TypeKind,
    pub is_const: bool,
    /// The word that gives its accesses a meaning of their own, as `volatile` does.
    pub special: Option<&'static str>,
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Type {
        Type { kind, is_const: false, special: None }
    }
}

impl From<Integer> for Type {
    fn from(integer: Integer) -> Type {
        TypeKind::Integer(integer).into()
    }
}

impl Type {
    pub fn integer(&self) -> Option<Integer> {
        if let TypeKind::Integer(integer) = self.kind { Some(integer) } else { None }
    }

    pub fn pointee(&self) -> Option<&Type> {
        if let TypeKind::Pointer(pointee) = &self.kind { Some(pointee) } else { None }
    }

    pub fn pointer(self) -> Type {
        TypeKind::Pointer(self.into()).into()
    }

    pub fn is_float(&self) -> bool {
        matches!(self.kind, TypeKind::Float(_))
    }

    pub fn is_arithmetic(&self) -> bool {
        self.is_float() || self.integer().is_some()
    }

    pub fn is_scalar(&self) -> bool {
        self.is_arithmetic() || self.pointee().is_some()
    }

    /// What is left under all its array dimensions.
    pub fn element(&self) -> &Type {
        if let TypeKind::Array(element, _) = &self.kind { element.element() } else { self }
    }

    pub fn is_variable_length(&self) -> bool {
        let TypeKind::Array(element, length) = &self.kind else { return false };
        matches!(length, Length::Variable(_)) || element.is_variable_length()
    }

    /// The type with a change to its qualifiers, which for an array are its elements'.
    pub fn qualified(mut self, is_const: bool, special: Option<&'static str>) -> Type {
        if let TypeKind::Array(element, _) = &mut self.kind {
            *element = (**element).clone().qualified(is_const, special).into();
        }
        Type { is_const: self.is_const || is_const, special: self.special.or(special), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    /// An anonymous struct or union has none.
    pub name: Option<String>,
    pub ty: Type,
    pub is_bits: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub is_union: bool,
    pub fields: Vec<Field>,
}
