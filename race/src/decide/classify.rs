//! Sorts the atomics by how much can be said of the values that they read.
//!
//! Each [`Class`] has conditions on the whole launch, such as that nothing else writes a counter. Those are asked of
//! the solver, and an atomic for which they are not shown to hold falls to a weaker class.

use super::asker::Asker;
use crate::encode::{Class, Encoding, Event};
use crate::model::{Action, Doubt, Launch};
use omega::{Formula, Int, Term};

impl Asker<'_, '_> {
    pub fn classify(&mut self, op: usize) -> Class {
        if !self.subject.launch.ops[op].is_tracked() {
            return Class::Untracked;
        }
        match self.counted(op) {
            Ok(counted) => counted,
            Err(why) if self.is_open(op) => Class::Open(why),
            Err(why) => Class::Closed(why),
        }
    }

    fn writers(launch: &Launch, op: usize) -> impl Iterator<Item = usize> {
        (0..launch.ops.len()).filter(move |other| {
            launch.ops[*other].tensor == launch.ops[op].tensor && launch.ops[*other].action != Action::Load
        })
    }

    fn counted(&mut self, op: usize) -> Result<Class, String> {
        let (launch, event) = (self.subject.launch, Event { view: 0, op });
        let require = |holds: bool, why: &str| if holds { Ok(()) } else { Err(why.to_owned()) };
        require(launch.ops[op].action == Action::Add, "it is not an `add`")?;
        let mut plain = self.encoding();
        let index = plain
            .index(event)
            .as_constant()
            .cloned()
            .filter(|_| launch.is_whole(op))
            .ok_or("its address is not one constant element")?;
        let start = launch.tensor(op).initial(&index).ok_or("its element has no `Init`")?.clone();
        let value = launch.ops[op].value.as_ref().map(|value| plain.term(0, value));
        let step = value
            .and_then(|value| value.as_constant().cloned())
            .filter(|step| *step > 0)
            .ok_or("its `Value` is not a positive constant")?;
        require(!self.may(|it| !it.active(event)), "it may not be active in every instance")?;
        require(plain.instances().is_some(), "more than one extent of the grid is not constant")?;
        let end = |it: &Encoding| it.instances().unwrap_or_default() * &step + &start;
        let limit = (1..launch.width(op).min(64)).fold(Int::from(128), |limit, _| limit * 256);
        require(!self.may(|it| end(it).at_least(limit)), "the counter may wrap around")?;
        for other in Self::writers(launch, op).filter(|other| *other != op).map(|op| Event { view: 0, op }) {
            let interferes = self.may(|it| {
                Formula::all([
                    it.active(other),
                    it.overlap(event, other),
                    it.read(event).within(Term::from(&start)..=end(it) - &step),
                ])
            });
            require(!interferes, &format!("`{}` may write the counter too", launch.ops[other.op].name))?;
        }
        Ok(Class::Counted { start, step })
    }

    fn is_open(&mut self, op: usize) -> bool {
        let (launch, event) = (self.subject.launch, Event { view: 0, op });
        let is_disturbed_by = |other: usize| {
            let is_harmless = launch.ops[other].is_modelled() && launch.is_whole(other);
            !is_harmless
                && self.may(|it| {
                    let other = Event { view: it.any_instance(), op: other };
                    let is_followed =
                        if launch.ops[other.op].is_modelled() { it.same_place(event, other) } else { false.into() };
                    Formula::all([it.active(event), it.active(other), it.overlap(event, other), !is_followed])
                })
        };
        launch.tensor(op).init.is_none() || !launch.is_whole(op) || Self::writers(launch, op).any(is_disturbed_by)
    }

    /// What the launch does that the model cannot follow.
    pub fn unsupported(&self) -> Option<Doubt> {
        let launch = self.subject.launch;
        let written = launch.lookups(launch.vars().map(|(var, _)| var)).find(|(table, _)| !launch.is_read_only(*table));
        if let Some((table, _)) = written {
            return Some(Doubt::Unsupported(format!(
                "a term looks up `{}`, which the kernel also writes",
                launch.tensors[table.0].name
            )));
        }
        let mut uses =
            launch.ops.iter().flat_map(|op| launch.sources(op.index.variables()).map(move |source| (op, source)));
        uses.find_map(|(op, source)| {
            let why = match &self.classes[source] {
                Class::Open(why) | Class::Closed(why) => why,
                Class::Untracked if launch.ops[source].is_atomic() => "it has lanes or loops",
                _ => return None,
            };
            Some(Doubt::Unsupported(format!(
                "the address of `{}` uses the result of `{}`, which is not counted: {why}",
                op.name, launch.ops[source].name
            )))
        })
    }
}
