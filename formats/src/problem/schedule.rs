//! Schedules: a tiling of a nest, keys or steps for a program's statements, or an isl map or tree.

use super::step::{self, StepFile};
use crate::json::{Pairs, Text, Word, any_case};
use anyhow::{Result, bail};
use legality::isl::IslSchedule;
use legality::{AffineSchedule, Candidate, Notation, Program, Schedule, Steps};
use omega::{Formula, Scope, Solver, Stop, Term};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::de::{self, value::MapAccessDeserializer, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use std::{borrow::Cow, cell::RefCell, collections::hash_map::Entry};

/// A schedule in any form.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "AnySchedule")]
pub enum PlanFile {
    /// A union map or a schedule tree, as isl prints it.
    Isl(String),
    Own(ScheduleFile),
}

impl PlanFile {
    /// A list of schedules passes `parsed` from one to the next.
    pub fn read(
        self,
        program: impl FnOnce() -> Result<Program, legality::Error>,
        parsed: Option<&Parsed>,
        solver: &mut Solver,
    ) -> Result<Plan> {
        match self {
            PlanFile::Isl(text) => Plan::of_isl(IslSchedule::parse_with(&text, &program()?, solver)),
            PlanFile::Own(file) => file.read(program, parsed),
        }
    }

    pub fn of(plan: &Plan, program: &Program) -> PlanFile {
        let none = ScheduleFile::default();
        PlanFile::Own(match plan {
            Plan::Isl(schedule) => return PlanFile::Isl(schedule.to_string()),
            Plan::Tiling(it) => {
                ScheduleFile { sizes: Some(Word::list(&it.sizes)), perm: Some(Word::list(&it.perm)), ..none }
            }
            Plan::Keys(keys) => ScheduleFile::of_keys(keys, program),
            Plan::Steps(steps) => ScheduleFile { steps: Some(step::write(steps)), ..none },
            Plan::Times(it) => ScheduleFile::of_keys(&it.keys, program),
            Plan::Unread(_) => none,
        })
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        let own = if let PlanFile::Own(file) = self { Some(file) } else { None };
        own.into_iter().flat_map(ScheduleFile::lines)
    }
}

/// `Sizes` and `Perm` for a nest; or `Order` with an optional `Parallel`; or `Steps`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Schedule")]
pub struct ScheduleFile {
    /// The tile size of each loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    sizes: Option<Vec<Word>>,
    /// The coordinates, most significant first: 2k is the tile of loop k, and 2k + 1 its remainder.
    #[serde(skip_serializing_if = "Option::is_none")]
    perm: Option<Vec<Word<usize>>>,
    /// The new key of each statement.
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<Pairs<Vec<Text>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parallel: Option<Parallel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<StepFile>>,
}
any_case!(strict ScheduleFile);
any_case!(written ScheduleFile);

/// The positions of the keys that run in parallel: one list, or one for each statement.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
enum Parallel {
    Everywhere(Vec<Word<usize>>),
    ByStatement(Pairs<Vec<Word<usize>>>),
}

/// A schedule in the form that it was given.
#[derive(Clone, Debug)]
pub enum Plan {
    Tiling(Schedule),
    Keys(AffineSchedule),
    Steps(Steps),
    Isl(Box<IslSchedule>),
    Times(Box<Times>),
    /// A limit was reached while it was read.
    Unread(Stop),
}

/// A time for each statement, which means what it would in isl. It has no text.
#[derive(Clone, Debug)]
pub struct Times {
    pub times: Vec<Vec<Term>>,
    pub parallel: Vec<usize>,
    pub keys: AffineSchedule,
}

impl Plan {
    /// What a tree assumes of the parameters.
    pub fn context(&self) -> Formula {
        if let Plan::Isl(schedule) = self { schedule.context().clone() } else { true.into() }
    }

    pub fn of_isl(read: Result<IslSchedule, legality::Error>) -> Result<Plan> {
        match read {
            Ok(schedule) => Ok(Plan::Isl(schedule.into())),
            Err(legality::Error::Stopped(stop)) => Ok(Plan::Unread(stop)),
            Err(error) => Err(error.into()),
        }
    }
}

impl Candidate for Plan {
    fn keys(&self, program: &Program) -> Result<Cow<'_, AffineSchedule>, legality::Error> {
        match self {
            Plan::Tiling(schedule) => schedule.keys(program),
            Plan::Keys(schedule) => schedule.keys(program),
            Plan::Steps(steps) => steps.keys(program),
            Plan::Isl(schedule) => schedule.keys(program),
            Plan::Times(it) => it.keys.keys(program),
            Plan::Unread(stop) => Err(legality::Error::Stopped(*stop)),
        }
    }

    fn keys_with(&self, program: &Program, solver: &mut Solver) -> Result<Cow<'_, AffineSchedule>, legality::Error> {
        if let Plan::Steps(steps) = self { steps.keys_with(program, solver) } else { self.keys(program) }
    }
}

/// The terms that a problem's schedules have had so far, by statement and text. Most come again and again.
pub type Parsed = RefCell<FxHashMap<(usize, String), Term>>;

struct KeyTerm<'a> {
    statement: usize,
    text: String,
    parsed: Option<&'a Parsed>,
}

impl Notation<Term> for KeyTerm<'_> {
    fn read(self, scope: impl Scope) -> Result<Term, omega::Error> {
        let Some(parsed) = self.parsed else { return Term::parse(&self.text, scope) };
        Ok(match parsed.borrow_mut().entry((self.statement, self.text)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                let term = Term::parse(&new.key().1, scope)?;
                new.insert(term).clone()
            }
        })
    }
}

impl ScheduleFile {
    pub fn read(
        self,
        program: impl FnOnce() -> Result<Program, legality::Error>,
        parsed: Option<&Parsed>,
    ) -> Result<Plan> {
        match self {
            ScheduleFile { sizes: Some(sizes), perm: Some(perm), order: None, parallel: None, steps: None } => {
                Ok(Plan::Tiling(Schedule::new(Word::values(&sizes), Word::values(&perm))))
            }
            ScheduleFile { sizes: None, perm: None, order: Some(order), parallel, steps: None } => {
                let program = program()?;
                let keys = order.0.into_iter().try_fold(AffineSchedule::new(&program), |keys, (name, key)| {
                    let statement = program.find(&name)?;
                    keys.order(&name, key.into_iter().map(|Text(text)| KeyTerm { statement, text, parsed }))
                })?;
                Ok(Plan::Keys(match parallel {
                    None => keys,
                    Some(Parallel::Everywhere(list)) => keys.parallel(Word::values(&list)),
                    Some(Parallel::ByStatement(lists)) => lists
                        .0
                        .iter()
                        .try_fold(keys, |keys, (name, list)| keys.parallel_in(name, Word::values(list)))?,
                }))
            }
            ScheduleFile { sizes: None, perm: None, order: None, parallel: None, steps: Some(steps) } => {
                step::read(steps).map(Plan::Steps)
            }
            _ => bail!("Schedule: expected `Sizes` with `Perm`, or `Order` with an optional `Parallel`, or `Steps`"),
        }
    }

    /// The keys as text, one statement a line.
    fn lines(&self) -> impl Iterator<Item = String> {
        self.order.iter().flat_map(|order| &order.0).enumerate().map(|(statement, (name, key))| {
            let parallel = match &self.parallel {
                Some(Parallel::Everywhere(list)) => &list[..],
                Some(Parallel::ByStatement(lists)) => lists.0.get(statement).map_or(&[][..], |(_, list)| list),
                None => &[],
            };
            let term = |(at, term): (usize, &Text)| {
                format!("{}{}", if parallel.contains(&Word(at)) { "parallel " } else { "" }, term.0)
            };
            format!("{name} runs by ({})", key.iter().enumerate().map(term).collect::<Vec<_>>().join(", "))
        })
    }

    pub fn of_keys(keys: &AffineSchedule, program: &Program) -> ScheduleFile {
        let statements = || program.statements().iter().map(|statement| statement.name()).enumerate();
        let key =
            |at: usize| keys.key(at).iter().map(|term| Text(term.named(&program.names(at)).to_string())).collect();
        let parallel = match keys.parallel_positions(0) {
            first if statements().all(|(at, _)| keys.parallel_positions(at) == first) => {
                (!first.is_empty()).then(|| Parallel::Everywhere(Word::list(first)))
            }
            _ => Some(Parallel::ByStatement(
                statements().map(|(at, name)| (name, Word::list(keys.parallel_positions(at)))).collect(),
            )),
        };
        ScheduleFile {
            order: Some(statements().map(|(at, name)| (name, key(at))).collect()),
            parallel,
            ..Self::default()
        }
    }
}

// An untagged enum would buffer its numbers as floats.
impl<'de> Deserialize<'de> for Parallel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Parallel, D::Error> {
        struct Either;
        impl<'de> de::Visitor<'de> for Either {
            type Value = Parallel;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a list of positions, or an object with a list for each statement")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Parallel, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(Parallel::Everywhere)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Parallel, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Parallel::ByStatement)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl<'de> Deserialize<'de> for PlanFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<PlanFile, D::Error> {
        struct Either;
        impl<'de> de::Visitor<'de> for Either {
            type Value = PlanFile;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("an object, or the text of an isl map or tree")
            }

            fn visit_str<E>(self, text: &str) -> Result<PlanFile, E> {
                Ok(PlanFile::Isl(text.into()))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<PlanFile, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(PlanFile::Own)
            }
        }
        deserializer.deserialize_any(Either)
    }
}
