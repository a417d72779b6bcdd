//! Reads a witness off a point, and tells whether it relies on a free value.
//!
//! Let `v` come from a load of unknown data. The mask `pid0 = 0 or v = 0` holds in instance 0 whatever `v`
//! is, and in instance 1 only if the data happens to fit. So a condition *relies* on the free values when it
//! does not fold to a constant once everything else has its value at the point.

use super::findings::Point;
use crate::encode::{Class, Encoding, Event};
use omega::{Formula, Int, Model, Term, Var};
use rustc_hash::FxHashSet;

pub(crate) struct Witness<'w, 'l> {
    pub encoding: &'w mut Encoding<'l>,
    pub classes: &'w [Class],
    pub model: &'w Model,
}

/// The variables that are free, or that follow from one that is.
struct Free<'w> {
    vars: FxHashSet<Var>,
    model: &'w Model,
}

impl Free<'_> {
    fn settle(&self, var: Var) -> Term {
        if self.vars.contains(&var) { var.into() } else { Term::from(&self.model[var]) }
    }

    fn moves(&self, term: &Term) -> bool {
        term.substitute(|var| self.settle(var)).as_constant().is_none()
    }

    /// Whether a condition holds, if that does not rely on the free values.
    fn truth(&self, formula: &Formula) -> Option<bool> {
        if let Formula::Const(holds) = formula.substitute(|var| self.settle(var)) { Some(holds) } else { None }
    }
}

impl Witness<'_, '_> {
    pub fn holds(&self, formula: &Formula) -> bool {
        formula.evaluate(self.model.values()) == Some(true)
    }

    /// The names and values of those symbols that the question has given a value.
    pub fn values(&self, view: usize, vars: impl IntoIterator<Item = Var>) -> Vec<(String, Int)> {
        let named = |var: Var| Some((self.encoding.launch.name(var).to_owned(), self.value(view, var)?));
        vars.into_iter().filter_map(named).collect()
    }

    fn value(&self, view: usize, var: Var) -> Option<Int> {
        self.encoding.known(view, var)?.evaluate(self.model.values())
    }

    /// Where an event is, with the results that it uses and those of the atomics that its instance made.
    pub fn point(&self, Event { view, op }: Event) -> Point {
        let ops = &self.encoding.launch.ops;
        let loops = &ops[op].loops;
        let mut sources = self.encoding.launch.feeders(op);
        sources.extend((0..ops.len()).filter(|op| {
            (ops[*op].is_tracked() || ops[*op].until.is_some())
                && ops[*op].loops.iter().all(|it| loops.contains(it))
                && self.encoding.known_active(Event { view, op: *op }).is_some_and(|active| self.holds(active))
        }));
        Point {
            op: ops[op].name.clone(),
            pid: [0, 1, 2].map(|axis| self.value(view, Var::at(axis)).unwrap_or_default()),
            lanes: self.values(view, ops[op].lanes.iter().copied()),
            loops: self.values(view, ops[op].loops.iter().copied()),
            results: self.values(view, sources.into_iter().filter_map(|source| ops[source].result)),
        }
    }

    /// Whether the conditions hold whatever the free values are.
    pub fn is_definite(&mut self, conditions: &Formula) -> bool {
        let mut free = Free { vars: FxHashSet::default(), model: self.model };
        let reads = self.encoding.reads();
        if reads.is_empty() && self.encoding.lookups.is_empty() {
            return true;
        }
        loop {
            let count = free.vars.len();
            for (event, value) in &reads {
                if !free.vars.contains(value) && self.reads_free(*event, &reads, &free) {
                    free.vars.insert(*value);
                }
            }
            self.spread(&mut free);
            if free.vars.len() == count {
                return free.truth(conditions) == Some(true);
            }
        }
    }

    /// Marks the lookups at a free index, and those that are out of range.
    fn spread(&self, free: &mut Free) {
        for lookup in &self.encoding.lookups {
            if free.moves(&lookup.index) || lookup.position(self.model).is_none() {
                free.vars.insert(lookup.value);
            }
        }
    }

    fn reads_free(&mut self, event: Event, reads: &[(Event, Var)], free: &Free) -> bool {
        let launch = self.encoding.launch;
        let is_known = match &self.classes[event.op] {
            Class::Counted(counted) => counted.is_exact,
            Class::Closed(_) | Class::Lock(_) => true,
            Class::Open(_) | Class::Signal(_) | Class::Unlock => false,
            Class::Untracked => launch.reads_init(event.op),
        };
        if !is_known || free.truth(&self.encoding.active(event)) != Some(true) {
            return true;
        }
        if !matches!(self.classes[event.op], Class::Closed(_)) {
            return free.moves(&self.encoding.index(event));
        }
        let mut writers = reads.iter().map(|(writer, _)| *writer).filter(|it| launch.ops[it.op].is_modelled());
        writers.any(|writer| {
            let is_later = writer.view == event.view && writer.op >= event.op;
            if is_later || launch.ops[writer.op].tensor != launch.ops[event.op].tensor {
                return false;
            }
            let encoding = &mut *self.encoding;
            let writes_here = [encoding.same_place(event, writer), encoding.active(writer), encoding.writes(writer)];
            free.truth(&Formula::all(writes_here)).is_none_or(|writes| writes && free.moves(&encoding.written(writer)))
        })
    }
}
