//! Tells a race in the words of Triton's users: programs, lines, and the calls that they would write.

use super::reading::{Origin, Reading};
use super::syntax::Site;
use crate::{Flaw, Kind, Point, Race};
use omega::Int;
use std::fmt;

/// A race, in parts that a diagnostic can lay out. It prints as a few sentences.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Story {
    /// Such as "two programs race on `out`".
    pub title: String,
    /// Where the two accesses are.
    pub sites: [Site; 2],
    /// What the source calls them, such as `store`.
    pub words: [&'static str; 2],
    /// Such as `program 1 writes out[128] in lane 0`.
    pub deeds: [String; 2],
    /// The values of what was left open, such as "n = 129".
    pub when: Option<String>,
    /// Why it is only possible.
    pub doubt: Option<String>,
    /// What to change.
    pub help: String,
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ([first, second], [a, b]) = (&self.deeds, &self.sites);
        let opening = self.when.as_ref().map_or("In one run".into(), |when| format!("When {when}"));
        write!(
            f,
            "{opening}, {first} at line {}, and {second} at line {}. To mend it, {}.",
            a.line, b.line, self.help
        )?;
        self.doubt.iter().try_for_each(|doubt| write!(f, " It is only possible: {doubt}."))
    }
}

fn tuple<'a>(values: impl IntoIterator<Item = &'a Int>) -> String {
    match &Vec::from_iter(values.into_iter().map(Int::to_string))[..] {
        [one] => one.clone(),
        many => format!("({})", many.join(", ")),
    }
}

impl Reading {
    /// The story of a race that [`Reading::check`] found.
    pub fn story(&self, race: &Race) -> Story {
        let origins = race.points.each_ref().map(|point| self.accesses.get(&point.op));
        let (tensor, bytes) = origins[0].map_or((&race.tensor, 1), |it| (&it.tensor, it.bytes));
        let element = format!("{tensor}[{}]", race.byte.div_floor(&bytes.into()).unwrap_or_default());
        let axes = 1 + (0..3).rposition(|axis| race.points.iter().any(|it| !it.pid[axis].is_zero())).unwrap_or(0);
        let writes = [race.kind != Kind::WriteAfterRead, race.kind != Kind::ReadAfterWrite];
        let who = if race.points[0].pid == race.points[1].pid { "two threads of one program" } else { "two programs" };
        let values = Vec::from_iter(race.params.iter().map(|(name, value)| format!("{name} = {value}")));
        Story {
            title: format!("{who} {} on `{tensor}`", if race.is_definite { "race" } else { "may race" }),
            sites: origins.map(|it| it.map_or(Site { file: None, line: 1, column: 0 }, |it| it.site.clone())),
            words: origins.map(|it| it.map_or("", |it| it.word)),
            deeds: [0, 1].map(|side| self.deed(&race.points[side], axes, writes[side], &element)),
            when: (!values.is_empty()).then(|| values.join(", ")),
            doubt: (!race.is_definite).then(|| self.doubt(race).into()),
            help: self.help(race),
        }
    }

    fn deed(&self, point: &Point, axes: usize, writes: bool, element: &str) -> String {
        let mut deed =
            format!("program {} {} {element}", tuple(&point.pid[..axes]), if writes { "writes" } else { "reads" });
        // A lane's name starts with its axis.
        let lanes = std::collections::BTreeMap::from_iter(point.lanes.iter().map(|(name, value)| (name, value)));
        if !lanes.is_empty() {
            deed += &format!(" in lane {}", tuple(lanes.into_values()));
        }
        for (name, trip) in &point.loops {
            let line = self.loops.iter().find(|(other, _)| other == name).map_or(0, |(_, line)| *line);
            deed += &format!(", in trip {trip} of the loop at line {line}");
        }
        deed
    }

    fn doubt(&self, race: &Race) -> &'static str {
        if self.is_one_lane(race) {
            "one thread makes both accesses if the tiles get the same layout and no lane is held twice"
        } else if !self.has_arguments_in_range(race) {
            "an argument has a value here that its type cannot hold"
        } else if matches!(&race.flaw, Flaw::NoFence([a, b]) if self.is_asynchronous([a, b])) {
            "the compiler may make the threads and the copy engine wait for each other"
        } else if self.may_be_fenced(race) {
            "the compiler may put a barrier between them, as it does in most reductions"
        } else if self.obstacles().next().is_some() {
            "an offset may wrap around first"
        } else if self.may_have_more_order {
            "the kernel may order its programs in a way that is not modelled"
        } else {
            "this run needs a value that is not followed, such as loaded data or what a loop carries"
        }
    }

    fn help(&self, race: &Race) -> String {
        let origin = |op: &String| self.accesses.get(op);
        let call =
            |op: &String| origin(op).map_or(op.clone(), |it| format!("the `{}` at line {}", it.word, it.site.line));
        match &race.flaw {
            Flaw::LanesCollide => "give each lane of the store an element of its own, or mask all but one".into(),
            Flaw::NoFence([a, b]) if self.is_asynchronous([a, b]) && self.may_be_fenced(race) => {
                format!("a barrier does not order the copy engine; use pointers for both {} and {}", call(a), call(b))
            }
            Flaw::NoFence([a, b]) => format!("put `tl.debug_barrier()` between {} and {}", call(a), call(b)),
            Flaw::NarrowScope(op) => format!("give {} `scope=\"gpu\"`", call(op)),
            Flaw::Torn => "give both atomics one address and one width".into(),
            Flaw::NotAtomic(op) => {
                format!("make {} atomic too, or keep it to elements that no other program updates", call(op))
            }
            Flaw::PlainUpdate => "update the element in one step, as `tl.atomic_add` does".into(),
            Flaw::SameElement => "make the address depend on `tl.program_id`, or let only one program store".into(),
            Flaw::Overlap => "keep the programs' ranges apart, by the store's mask or by its strides".into(),
            Flaw::NoHandover => {
                "write to another tensor, keep the ranges apart, or hand the data over by a release and an acquire"
                    .into()
            }
            Flaw::PlainPoll(op) => format!("poll with an atomic that acquires, in place of {}", call(op)),
            Flaw::NoRelease(op) => format!("give {} `sem=\"release\"`", call(op)),
            Flaw::NoAcquire(op) => format!("give {} `sem=\"acquire\"`", call(op)),
            Flaw::Untraced(op) if let Some(Origin { tensor, has_contents: false, .. }) = origin(op) => {
                format!("give the contents of `{tensor}` at launch, without which {} orders nothing", call(op))
            }
            Flaw::Untraced(op) => format!("let only atomics with known operands write what {} reads", call(op)),
            Flaw::TooEarly(op) => {
                format!("make sure that {} lets a program go on only after the other has finished", call(op))
            }
        }
    }
}
