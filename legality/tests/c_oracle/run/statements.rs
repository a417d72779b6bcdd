//! What one thread does with statements and expressions.
//!
//! A statement runs on a list of lanes, which has one entry outside `simd`. The lanes go through the code side by side:
//! all of them read, and then all write, in any order. That keeps the lexically forward dependences, as OpenMP asks,
//! and no others.

use super::Machine;
use super::memory::{Address, Value, Who};
use super::races::Lock;
use super::team::{Team, Work, pause};
use crate::language::*;
use crate::random::mix;

/// What the names mean to one iteration.
#[derive(Clone, Copy, Default)]
pub struct Lane {
    objects: [Option<u32>; Var::COUNT],
    /// A digest of the counters of the source's loops.
    iteration: u64,
}

impl Lane {
    pub fn object(&self, var: Var) -> usize {
        self.find(var).unwrap_or_else(|| panic!("`{var}` is not declared"))
    }

    pub fn find(&self, var: Var) -> Option<usize> {
        self.objects[var as usize].map(|it| it as usize)
    }

    pub fn bind(&mut self, var: Var, object: usize) {
        self.objects[var as usize] = Some(object as u32);
    }

    pub fn address(&self, var: Var, offset: i64) -> Address {
        Address { object: self.object(var), offset }
    }

    pub fn in_iteration(self, counter: Var, value: i64) -> Lane {
        Lane { iteration: self.iteration.wrapping_add(mix(counter as u64, value as u64)), ..self }
    }

    /// Names this iteration's instance of a piece of the program, in every run alike.
    pub fn instance<T>(&self, piece: &T) -> Who {
        Some(mix(self.iteration, std::ptr::from_ref(piece).addr() as u64))
    }
}

pub struct Thread<'a> {
    pub machine: &'a Machine,
    pub team: &'a Team,
    pub number: usize,
    pub lock: Option<Lock>,
    /// How many worksharing constructs it has met. All threads meet the same ones, so this names the current one.
    pub construct: usize,
    /// The logical number of its iteration in that construct.
    pub iteration: usize,
    /// The calls that have returned while other lanes go on, each named by the object for its result.
    pub returned: Vec<usize>,
}

impl<'a> Thread<'a> {
    pub fn new(machine: &'a Machine, team: &'a Team, number: usize) -> Thread<'a> {
        Thread { machine, team, number, lock: None, construct: 0, iteration: 0, returned: Vec::new() }
    }

    pub fn block<'b>(&'b mut self, block: &'b [Stmt], mut lanes: Vec<Lane>) -> Work<'b> {
        Box::pin(async move {
            for statement in block {
                lanes.retain(|lane| !self.has_returned(lane));
                if !lanes.is_empty() && !self.machine.is_exhausted() {
                    self.statement(statement, &mut lanes).await;
                }
            }
        })
    }

    pub async fn statement(&mut self, statement: &Stmt, lanes: &mut [Lane]) {
        match statement {
            Stmt::Declare(var, ty, value) => {
                for lane in lanes {
                    let value = value.as_ref().map(|it| self.evaluate(it, lane));
                    self.declare(lane, *var, *ty, lane.instance(statement));
                    for offset in 0..var.length() {
                        self.access(lane.address(*var, offset), value.or(Some(Value::poison())), None);
                    }
                }
            }
            Stmt::Assign(assignment) => self.assign(assignment, lanes, self.lock),
            Stmt::If(condition, then, otherwise) => {
                let (yes, no) = lanes.iter().partition(|lane| self.decide(self.evaluate(condition, lane)) != 0);
                self.block(then, yes).await;
                self.block(otherwise, no).await;
            }
            Stmt::Loop(nest) => Box::pin(self.nest(nest, lanes)).await,
            Stmt::Parallel(_, _, body) | Stmt::Masked(body) | Stmt::Critical(_, body) | Stmt::Ordered(body)
                if self.machine.is_plain =>
            {
                self.block(body, lanes.to_vec()).await;
            }
            Stmt::Single(tasks) | Stmt::Sections(tasks) if self.machine.is_plain => {
                for block in &tasks.blocks {
                    self.block(block, lanes.to_vec()).await;
                }
            }
            Stmt::Parallel(fork, clauses, body) => self.region(fork, clauses, body, lanes[0]),
            Stmt::Single(tasks) | Stmt::Sections(tasks) => Box::pin(self.tasks(tasks, lanes[0])).await,
            Stmt::Masked(body) if self.number == 0 => self.block(body, lanes.to_vec()).await,
            Stmt::Masked(_) => {}
            Stmt::Barrier => self.team.barrier().await,
            Stmt::Critical(name, body) => {
                // Nothing in the block pauses, so no other thread can enter it.
                pause().await;
                self.lock = Some(Lock::Critical(*name, self.number / self.team.width));
                self.block(body, lanes.to_vec()).await;
                self.lock = None;
            }
            Stmt::Atomic(assignment) => {
                pause().await;
                self.assign(assignment, lanes, Some(Lock::Atomic));
            }
            Stmt::Ordered(body) => self.ordered(body, lanes[0]).await,
            Stmt::Sink(_) | Stmt::Source if self.machine.is_plain => {}
            Stmt::Sink(offsets) => self.sink(offsets, &lanes[0]).await,
            Stmt::Source => self.source(&lanes[0]).await,
            Stmt::Call(call) => self.call(call, lanes).await,
            Stmt::Return(value) => lanes.iter().for_each(|lane| self.give_back(value.as_ref(), lane)),
            Stmt::Target(target) => Box::pin(self.target(target, lanes[0])).await,
        }
    }

    /// The lock covers only the target.
    fn assign(&self, assignment: &Assignment, lanes: &[Lane], lock: Option<Lock>) {
        let prepare = |lane: &Lane| {
            let (address, who) = (self.locate(&assignment.target, lane), lane.instance(assignment));
            let value = self.evaluate(&assignment.value, lane);
            let updated = assignment.op.map(|op| self.access_under(lock, address, None, who).apply(op, value));
            (address, updated.unwrap_or(value), who)
        };
        let mut writes: Vec<_> = lanes.iter().map(prepare).collect();
        self.machine.random.borrow_mut().shuffle(&mut writes);
        for (address, value, who) in writes {
            self.access_under(lock, address, Some(value), who);
        }
    }

    pub fn evaluate(&self, expr: &Expr, lane: &Lane) -> Value {
        match expr {
            Expr::Number(number) => Value::new(*number, Type::Int),
            Expr::Load(place) => self.access(self.locate(place, lane), None, lane.instance(expr)),
            Expr::Address(place) => {
                let Address { object, offset } = self.locate(place, lane);
                Value { object: Some(object), ..Value::new(offset, Type::Long) }
            }
            Expr::Binary(op, left, right) => self.apply(self.evaluate(left, lane), *op, self.evaluate(right, lane)),
            Expr::Select(test, yes, no) => {
                // One branch is always a `long`, so converting to their common type would change no number.
                self.evaluate(if self.decide(self.evaluate(test, lane)) != 0 { yes } else { no }, lane)
            }
            Expr::ThreadNumber => Value::new((self.number % self.team.width) as i64, Type::Int),
            Expr::ThreadCount => Value::new(self.team.width as i64, Type::Int),
        }
    }

    pub fn apply(&self, left: Value, op: Op, right: Value) -> Value {
        let result = left.apply(op, right);
        self.machine.events.borrow_mut().wrapped |= result.number != left.convert(Type::Long).apply(op, right).number;
        result
    }

    /// The number in a value on which a branch or an address depends.
    pub fn decide(&self, value: Value) -> i64 {
        self.machine.events.borrow_mut().used_poison |= value.is_poison;
        value.number
    }

    fn locate(&self, place: &Place, lane: &Lane) -> Address {
        let subscript = |expr| self.decide(self.evaluate(expr, lane));
        match place {
            Place::Scalar(var) => lane.address(*var, 0),
            Place::Element(var, at) if var.is_pointer() => {
                let pointer = self.access(lane.address(*var, 0), None, lane.instance(place));
                let offset = self.decide(pointer) + subscript(at);
                let is_matrix = |object| [Var::G, Var::H].contains(&self.machine.memory.borrow().var(object));
                let leaves = offset.div_euclid(COLUMNS) != pointer.number.div_euclid(COLUMNS);
                self.machine.events.borrow_mut().left_row |= leaves && pointer.object.is_some_and(is_matrix);
                // A wild pointer gets an object of its own, so that the run can go on.
                let wild = || self.machine.memory.borrow_mut().allocate(*var, Type::Long, None);
                Address { object: pointer.object.unwrap_or_else(wild), offset }
            }
            Place::Next(var) => {
                let (address, cell, who) = (self.locate(&var.at(0), lane), lane.address(*var, 0), lane.instance(place));
                self.access(cell, Some(self.access(cell, None, who).apply(Op::Add, Value::new(1, Type::Int))), who);
                address
            }
            Place::Element(var, at) => lane.address(*var, subscript(at)),
            Place::Matrix(var, row, column) => {
                let (row, column) = (subscript(row), subscript(column));
                self.machine.events.borrow_mut().left_row |= !(0..COLUMNS).contains(&column);
                lane.address(*var, row * COLUMNS + column)
            }
        }
    }

    pub fn declare(&self, lane: &mut Lane, var: Var, ty: Type, name: Option<u64>) {
        lane.bind(var, self.machine.memory.borrow_mut().allocate(var, ty, name));
    }

    pub fn declare_copy(&self, lane: &mut Lane, var: Var) {
        lane.bind(var, self.machine.memory.borrow_mut().allocate_copy(lane.object(var)));
    }

    pub fn type_of(&self, var: Var, lane: &Lane) -> Type {
        self.machine.memory.borrow().ty(lane.object(var))
    }

    pub fn access(&self, address: Address, stored: Option<Value>, who: Who) -> Value {
        self.access_under(self.lock, address, stored, who)
    }

    pub fn access_under(&self, lock: Option<Lock>, address: Address, stored: Option<Value>, who: Who) -> Value {
        self.machine.spent.set(self.machine.spent.get() + 1);
        let (mut memory, mut events) = (self.machine.memory.borrow_mut(), self.machine.events.borrow_mut());
        if self.team.size > 1 && self.team.races.borrow_mut().access(address, self.number, stored.is_some(), lock) {
            events.race.get_or_insert((memory.var(address.object), address.offset));
        }
        events.unmapped.extend(memory.is_unmapped(address).then(|| memory.var(address.object)));
        let value = memory.access(address, stored, who);
        match stored {
            Some(stored) => events.wrapped |= stored.number != value.number && memory.var(address.object) == Var::Index,
            None => events.read_poison |= value.is_poison,
        }
        value
    }
}
