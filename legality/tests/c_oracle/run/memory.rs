//! Values and where they are kept.
//!
//! Memory is a list of objects, each a sparse row of cells. The caller's arrays have no ends, so that any sizes will
//! do. Every other cell starts as poison, which spreads through arithmetic.
//!
//! Each cell also has a history, which shows what no final value does: that a dependence was reversed, or that a wrong
//! value was stored and then overwritten. Private copies add to the history of their original.

use crate::language::{LOCAL_LENGTH, Op, Reducer, Type, Var};
use crate::random::mix;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Names an access of the source in every run alike. Those that only a directive makes have no name.
pub type Who = Option<u64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub object: usize,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub number: i64,
    pub ty: Type,
    /// For a pointer, the object in which `number` is an offset.
    pub object: Option<usize>,
    pub is_poison: bool,
}

impl Value {
    /// Wraps, as a conversion does. Signed overflow is undefined, so it may wrap too.
    pub fn new(number: i64, ty: Type) -> Value {
        let number = match ty {
            Type::UnsignedChar => (number as u8).into(),
            Type::Short => (number as i16).into(),
            Type::Int => (number as i32).into(),
            Type::Unsigned => (number as u32).into(),
            Type::Long => number,
        };
        Value { number, ty, object: None, is_poison: false }
    }

    pub fn poison() -> Value {
        Value { is_poison: true, ..Value::new(0, Type::Int) }
    }

    pub fn convert(self, ty: Type) -> Value {
        Value { number: Value::new(self.number, ty).number, ty, ..self }
    }

    pub fn apply(self, op: Op, other: Value) -> Value {
        let ty = self.ty.max(other.ty).max(Type::Int);
        let (left, right) = (self.convert(ty).number, other.convert(ty).number);
        let truth = |holds: bool| Value::new(holds.into(), Type::Int);
        let result = match op {
            Op::Add => Value::new(left.wrapping_add(right), ty),
            Op::Sub => Value::new(left.wrapping_sub(right), ty),
            Op::Mul => Value::new(left.wrapping_mul(right), ty),
            Op::Div => Value::new(left.checked_div(right).unwrap_or(0), ty),
            Op::Rem => Value::new(left.checked_rem(right).unwrap_or(0), ty),
            Op::Or => Value::new(left | right, ty),
            Op::Xor => Value::new(left ^ right, ty),
            Op::Less => truth(left < right),
            Op::AtMost => truth(left <= right),
            Op::Greater => truth(left > right),
            Op::AtLeast => truth(left >= right),
            Op::Equal => truth(left == right),
            Op::Unequal => truth(left != right),
        };
        Value { is_poison: self.is_poison || other.is_poison, object: self.object, ..result }
    }

    pub fn identity(reducer: Reducer, ty: Type) -> Value {
        let (least, greatest) = match ty {
            Type::UnsignedChar => (0, u8::MAX.into()),
            Type::Short => (i16::MIN.into(), i16::MAX.into()),
            Type::Int => (i32::MIN.into(), i32::MAX.into()),
            Type::Unsigned => (0, u32::MAX.into()),
            Type::Long => (i64::MIN, i64::MAX),
        };
        match reducer {
            Reducer::By(op) => Value::new((op == Op::Mul).into(), ty),
            Reducer::Max => Value::new(least, ty),
            Reducer::Min => Value::new(greatest, ty),
        }
    }

    pub fn combine(self, reducer: Reducer, other: Value) -> Value {
        let number = match reducer {
            Reducer::By(op) => return self.apply(op, other),
            Reducer::Max => self.number.max(other.number),
            Reducer::Min => self.number.min(other.number),
        };
        Value { number, is_poison: self.is_poison || other.is_poison, ..self }
    }
}

/// What the caller put in an element.
pub fn input(data: u64, array: Var, offset: i64) -> i64 {
    let bits = mix(mix(data, array as u64), offset as u64);
    if array == Var::X { (bits % LOCAL_LENGTH as u64) as i64 } else { (bits % 2001) as i64 - 1000 }
}

#[derive(Clone, Copy)]
struct Object {
    var: Var,
    ty: Type,
    /// The same in every run. Sizes and counters that no one else can touch have none.
    name: Option<u64>,
    /// For a device's copy of one of the caller's arrays, the first offset that it holds and the one after the last.
    section: Option<(i64, i64)>,
}

/// A cell during one statement of the function's body, named in every run alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Subject {
    pub var: Var,
    statement: usize,
    object: u64,
    offset: i64,
}

#[derive(Clone, Copy, Default)]
pub struct History {
    pub accesses: usize,
    /// A digest of who touched the cell, in which reads commute and writes do not.
    pub order: u64,
    /// A digest of who saw or stored which value, in any order.
    pub values: u64,
}

#[derive(Default)]
pub struct Memory {
    data: u64,
    objects: Vec<Object>,
    cells: FxHashMap<Address, Value>,
    /// The number of the statement of the function's body that is running.
    pub statement: usize,
    /// Only a witness needs them.
    pub histories: Option<FxHashMap<Subject, History>>,
}

impl Memory {
    pub fn new(data: u64, keeps_histories: bool) -> Memory {
        Memory { data, histories: keeps_histories.then(FxHashMap::default), ..Memory::default() }
    }

    pub fn allocate(&mut self, var: Var, ty: Type, name: Option<u64>) -> usize {
        self.objects.push(Object { var, ty, name, section: None });
        self.objects.len() - 1
    }

    /// A new object like `original`, full of poison.
    pub fn allocate_copy(&mut self, original: usize) -> usize {
        self.objects.push(self.objects[original]);
        self.objects.len() - 1
    }

    pub fn allocate_section(&mut self, original: usize, start: i64, end: i64) -> usize {
        self.objects.push(Object { section: Some((start, end)), ..self.objects[original] });
        self.objects.len() - 1
    }

    pub fn is_unmapped(&self, address: Address) -> bool {
        self.objects[address.object].section.is_some_and(|(start, end)| !(start..end).contains(&address.offset))
    }

    /// The number that the next object will have.
    pub fn next_object(&self) -> usize {
        self.objects.len()
    }

    pub fn var(&self, object: usize) -> Var {
        self.objects[object].var
    }

    pub fn ty(&self, object: usize) -> Type {
        self.objects[object].ty
    }

    /// Reads a cell, after it has written `stored` if there is one.
    pub fn access(&mut self, address: Address, stored: Option<Value>, who: Who) -> Value {
        let (Object { var, ty, name, section }, offset) = (self.objects[address.object], address.offset);
        let initial = || {
            if Var::ARRAYS.contains(&var) && section.is_none() {
                Value::new(input(self.data, var, offset), ty)
            } else {
                Value::poison()
            }
        };
        let cell = self.cells.entry(address).or_insert_with(|| initial().convert(ty));
        *cell = stored.map_or(*cell, |it| it.convert(ty));
        if let (Some(histories), Some(object), Some(who)) = (&mut self.histories, name, who) {
            let history = histories.entry(Subject { var, statement: self.statement, object, offset }).or_default();
            history.accesses += 1;
            history.order = if stored.is_some() { mix(history.order, who) } else { history.order.wrapping_add(who) };
            history.values = history.values.wrapping_add(mix(mix(who, stored.is_some().into()), cell.number as u64));
        }
        *cell
    }

    /// The elements of the caller's arrays that were touched. Poison has no number.
    pub fn results(&self) -> BTreeMap<(Var, i64), Option<i64>> {
        let on_host = self.cells.iter().filter(|it| self.objects[it.0.object].section.is_none());
        let cells = on_host.map(|(at, value)| ((self.var(at.object), at.offset), value));
        let results = cells.filter(|((var, _), _)| Var::ARRAYS.contains(var));
        results.map(|(element, value)| (element, (!value.is_poison).then_some(value.number))).collect()
    }
}
