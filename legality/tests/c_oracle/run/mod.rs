//! Runs a program, either plainly or in one of the ways that OpenMP allows, and says what went wrong.
//!
//! A thread is a future, which `team` polls in a seeded order, so there are no real threads and a run can be repeated.
//! A run goes on after a fault, since a verdict may be about a later one.

mod calls;
mod clauses;
mod device;
mod doacross;
mod loops;
mod memory;
mod races;
mod space;
mod statements;
mod team;

pub use memory::input;

use crate::language::{Stmt, Type, Var};
use crate::random::Random;
use memory::{Address, History, Memory, Subject, Value};
use rustc_hash::FxHashMap;
use statements::{Lane, Thread};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use team::Team;

/// The accesses after which a run is given up. An unsigned bound that wraps makes billions.
const FUEL: usize = 300_000;

#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// The values of `n`, `m` and `k`.
    pub sizes: [i64; 3],
    /// The seed of the arrays' contents.
    pub data: u64,
    /// Whether to keep what [`Outcome::reorders`] and [`Outcome::sees_other_values`] need.
    pub keeps_histories: bool,
}

/// What was noticed on the way.
#[derive(Clone, Default)]
pub struct Events {
    /// An element on which two threads race.
    pub race: Option<(Var, i64)>,
    /// Poison decided a branch or an address.
    pub used_poison: bool,
    /// The arrays that a device touched outside their mapped sections.
    pub unmapped: BTreeSet<Var>,
    pub read_poison: bool,
    /// The loop counters that two lanes stepped together. In lockstep they agree, so no value shows it.
    pub shared_counters: BTreeSet<Var>,
    /// A matrix had a column outside its row.
    pub left_row: bool,
    /// A conversion or an unsigned operation changed a number.
    pub wrapped: bool,
}

pub const LARGEST_TEAM: usize = team::TEAM_SIZES[team::TEAM_SIZES.len() - 1];

pub struct Outcome {
    pub events: Events,
    /// The elements of the caller's arrays that were touched. Poison has no number.
    pub results: BTreeMap<(Var, i64), Option<i64>>,
    histories: FxHashMap<Subject, History>,
    data: u64,
}

impl Outcome {
    pub fn race(&self) -> Option<String> {
        self.events.race.map(|(var, offset)| format!("threads race on {var}[{offset}]"))
    }

    /// The first way in which this run is not as good as the plain one.
    pub fn failure(&self, plain: &Outcome) -> Option<String> {
        let poison = || self.events.used_poison.then(|| "an uninitialised value decides a branch or an address".into());
        let unmapped = || self.events.unmapped.first().map(|var| format!("the device leaves the section of {var}"));
        self.race().or_else(unmapped).or_else(poison).or_else(|| self.difference(plain))
    }

    fn difference(&self, plain: &Outcome) -> Option<String> {
        self.results.keys().chain(plain.results.keys()).find_map(|&(var, offset)| {
            let untouched = Some(input(self.data, var, offset));
            let [ours, theirs] = [self, plain].map(|it| *it.results.get(&(var, offset)).unwrap_or(&untouched));
            let show = |value: Option<i64>| value.map_or("uninitialised".into(), |it| it.to_string());
            (ours != theirs).then(|| format!("{var}[{offset}] ends as {}, not {}", show(ours), show(theirs)))
        })
    }

    /// Whether two accesses to one cell of these variables, of which one writes, have changed places.
    pub fn reorders(&self, plain: &Outcome, vars: impl Fn(Var) -> bool) -> bool {
        self.histories_beside(plain, vars)
            .any(|(ours, theirs)| ours.accesses == theirs.accesses && ours.order != theirs.order)
    }

    /// Whether an access to one of these variables had another value than in the plain run.
    pub fn sees_other_values(&self, plain: &Outcome, vars: impl Fn(Var) -> bool) -> bool {
        self.histories_beside(plain, vars).any(|(ours, theirs)| ours.values != theirs.values)
    }

    fn histories_beside(
        &self,
        plain: &Outcome,
        vars: impl Fn(Var) -> bool,
    ) -> impl Iterator<Item = (History, History)> {
        let ours = self.histories.iter().filter(move |(subject, _)| vars(subject.var));
        ours.filter_map(|(subject, &ours)| Some((ours, *plain.histories.get(subject)?)))
    }
}

/// Runs the program with its directives deleted. Gives nothing if that takes too long.
pub fn plain(program: &[Stmt], input: Input) -> Option<Outcome> {
    execute(program, input, None)
}

/// Runs the program with its directives. The seed makes every choice that OpenMP leaves open.
pub fn parallel(program: &[Stmt], input: Input, seed: u64) -> Option<Outcome> {
    execute(program, input, Some(seed))
}

/// What all threads share.
struct Machine {
    is_plain: bool,
    seed: u64,
    random: RefCell<Random>,
    memory: RefCell<Memory>,
    events: RefCell<Events>,
    spent: Cell<usize>,
}

impl Machine {
    fn is_exhausted(&self) -> bool {
        self.spent.get() > FUEL
    }
}

fn execute(program: &[Stmt], input: Input, seed: Option<u64>) -> Option<Outcome> {
    let mut memory = Memory::new(input.data, input.keeps_histories);
    let mut lane = Lane::default();
    for var in Var::ARRAYS {
        lane.bind(var, memory.allocate(var, Type::Long, Some(var as u64)));
    }
    for (var, size) in Var::SIZES.into_iter().zip(input.sizes) {
        lane.bind(var, memory.allocate(var, Type::Int, None));
        memory.access(Address { object: lane.object(var), offset: 0 }, Some(Value::new(size, Type::Int)), None);
    }
    let machine = Machine {
        is_plain: seed.is_none(),
        seed: seed.unwrap_or(0),
        random: Random::new(seed.unwrap_or(0)).into(),
        memory: memory.into(),
        events: RefCell::default(),
        spent: Cell::new(0),
    };
    let team = Team::new(1, 0);
    let body = async {
        let (mut thread, mut lanes) = (Thread::new(&machine, &team, 0), [lane]);
        for (number, statement) in program.iter().enumerate() {
            machine.memory.borrow_mut().statement = number;
            thread.statement(statement, &mut lanes).await;
        }
    };
    team::run_all(&machine, vec![Box::pin(body)]);
    let memory = machine.memory.take();
    (!machine.is_exhausted()).then(|| Outcome {
        events: machine.events.take(),
        results: memory.results(),
        histories: memory.histories.unwrap_or_default(),
        data: input.data,
    })
}
