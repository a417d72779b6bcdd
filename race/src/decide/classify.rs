//! Sorts the atomics by how much can be said of the values that they read.
//!
//! Each [`Class`] has conditions on the whole launch, such as that nothing else writes a counter. Those are asked of
//! the solver, and an atomic for which they are not shown to hold falls to a weaker class.

use super::asker::Asker;
use crate::encode::{Class, Encoding, Event};
use crate::model::{Action, Doubt, Launch};
use omega::Formula;

impl Asker<'_, '_> {
    /// The class of each operation.
    pub fn classify(&mut self) -> Vec<Class> {
        let ops = &self.subject.launch.ops;
        let mut classes = Vec::from_iter(ops.iter().map(|op| (!op.is_tracked()).then_some(Class::Untracked)));
        let mut whys = vec![String::new(); ops.len()];
        for op in 0..ops.len() {
            match classes[op].is_none().then(|| self.counter(op)) {
                Some(Ok(members)) => members.into_iter().for_each(|(op, it)| classes[op] = Some(Class::Counted(it))),
                Some(Err(why)) => whys[op] = why,
                None => {}
            }
        }
        for op in 0..ops.len() {
            if classes[op].is_none() && !self.is_open(op) {
                classes[op] = Some(Class::Closed(whys[op].clone()));
            }
        }
        for op in (0..ops.len()).filter(|op| !ops[*op].loops.is_empty() && ops[*op].has_known_write()) {
            if classes[op].is_none() && self.subject.launch.tensor(op).init.is_some() {
                let group = self.group(op);
                let found = self.lock(&group).or_else(|| self.signal(&group, &whys));
                group.into_iter().zip(found.into_iter().flatten()).for_each(|(op, class)| classes[op] = Some(class));
            }
        }
        classes.into_iter().zip(whys).map(|(class, why)| class.unwrap_or(Class::Open(why))).collect()
    }

    fn writers(launch: &Launch, op: usize) -> impl Iterator<Item = usize> {
        (0..launch.ops.len()).filter(move |other| {
            launch.ops[*other].tensor == launch.ops[op].tensor && launch.ops[*other].action != Action::Load
        })
    }

    /// Whether events of the two, in any instances and iterations, may share a byte while the condition holds.
    pub(super) fn may_meet(
        &mut self,
        ops: [usize; 2],
        condition: impl FnOnce(&mut Encoding, [Event; 2]) -> Formula,
    ) -> bool {
        let launch = self.subject.launch;
        let [a, b] = ops.map(|op| launch.ops[op].index.as_constant().filter(|_| launch.is_whole(op)));
        if a.is_some() && b.is_some() && a != b {
            return false;
        }
        self.solver.spend(1).is_err()
            || self.may(|it| {
                let events @ [a, b] = [Event { view: 0, op: ops[0] }, Event { view: it.any_instance(), op: ops[1] }];
                Formula::all([it.active(a), it.active(b), it.overlap(a, b), condition(it, events)])
            })
    }

    /// The atomics and stores that may share a byte with a tracked atomic, or with a tracked one of those, in order.
    pub(super) fn group(&mut self, seed: usize) -> Vec<usize> {
        let ops = &self.subject.launch.ops;
        let matters = |op: &usize| ops[*op].is_tracked() || ops[*op].action != Action::Load;
        let mut rest = Vec::from_iter(
            (0..ops.len()).filter(|op| *op != seed && ops[*op].tensor == ops[seed].tensor).filter(matters),
        );
        let (mut group, mut next) = (vec![seed], 0);
        while let Some(&member) = group.get(next) {
            group.extend(
                rest.extract_if(.., |op| ops[member].is_tracked() && self.may_meet([member, *op], |_, _| true.into())),
            );
            next += 1;
        }
        group.sort_unstable();
        group
    }

    fn is_open(&mut self, op: usize) -> bool {
        let launch = self.subject.launch;
        let is_disturbed_by = |other: usize| {
            let it = &launch.ops[other];
            let swaps = it.until.is_some() && it.action == Action::Exchange || it.may_swap_in_vain();
            let is_modelled = it.is_modelled() && (!swaps || self.fails_harmlessly(other));
            !(is_modelled && launch.is_whole(other))
                && self.may_meet([op, other], |it, [a, b]| if is_modelled { !it.same_place(a, b) } else { true.into() })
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
                Class::Open(why) | Class::Closed(why) | Class::Signal(why) => why,
                Class::Lock(_) | Class::Unlock => "it is not an `add`",
                Class::Untracked if launch.ops[source].is_atomic() => "it has lanes",
                _ => return None,
            };
            Some(Doubt::Unsupported(format!(
                "the address of `{}` uses the result of `{}`, which is not counted: {why}",
                op.name, launch.ops[source].name
            )))
        })
    }
}
