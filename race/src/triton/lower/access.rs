//! Turns each access into operations of the launch: one for each tensor that it may touch and that something writes.

use super::Lowering;
use super::barriers::Span;
use super::consumed::{Needs, all};
use super::integer::{Basis, Integer};
use super::pointer::{Place, common_unit};
use super::trips::Condition;
use crate::triton::graph::{Access, Event};
use crate::triton::reading::Origin;
use crate::triton::syntax::Element;
use crate::{Action, Op, Tensor, TensorId};
use omega::{Formula, Int, Stop, Term, Var};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// So many are sure to be refused as a launch, so there is no use in evaluating more.
const MAX_DRAFTS: usize = crate::model::MAX_OPS + 1;

/// An operation, before its tensor's unit is known.
pub struct Draft {
    access: usize,
    name: String,
    /// From the start of the tensor.
    place: Place,
    lane: Vec<Term>,
    loops: Vec<Var>,
    /// All that must hold for it to happen, from the outside in.
    pub conditions: Vec<Condition>,
    /// What its address and its operands rest on.
    pub basis: Basis,
    operands: [Option<Term>; 2],
    result: Option<Var>,
    until: Option<Formula>,
    /// How many unknowns must be read before it.
    unknowns: usize,
}

impl Draft {
    fn happens(&self, with_loops: bool) -> Formula {
        Formula::all(self.conditions.iter().filter(|it| with_loops || !it.is_loop).map(|it| it.truth.formula.clone()))
    }
}

impl Lowering<'_> {
    fn width(&self, access: &Access) -> u32 {
        if let Element::Pointer { bytes, .. } = self.graph.nodes[access.pointer].ty.element { bytes } else { 1 }
    }

    /// The accesses that could be part of a race, in program order.
    pub(super) fn drafts(&mut self) -> Result<Vec<Draft>, Stop> {
        let mut drafts = Vec::new();
        for event in &self.graph.events {
            let Event::Access(number) = *event else { continue };
            let bases = &self.graph.nodes[self.graph.accesses[number].pointer].bases;
            if drafts.len() < MAX_DRAFTS && bases.iter().any(|at| self.frame.arguments[*at].is_written) {
                let mut own = self.draft(number)?;
                own.retain(|draft| self.frame.arguments[draft.place.argument].is_written);
                let is_alone = own.len() == 1 && bases.len() == 1;
                for draft in &mut own {
                    self.add_values(draft, is_alone);
                    draft.unknowns = self.unknown_count();
                }
                drafts.append(&mut own);
            }
        }
        self.solver.spend(1).map(|()| drafts)
    }

    fn draft(&mut self, number: usize) -> Result<Vec<Draft>, Stop> {
        let access = &self.graph.accesses[number];
        let lane = self.lane(&self.graph.nodes[access.pointer].ty.shape);
        let mut drafts = Vec::new();
        for place in self.places(access.pointer, &lane) {
            let mut conditions = self.conditions(access.scope)?;
            let masks = access.mask.map(|mask| self.truth(mask, &lane)).into_iter().chain([place.when.clone()]);
            conditions.extend(masks.map(|truth| Condition { truth, is_loop: false }));
            let bound = &self.frame.arguments[place.argument];
            let shift = bound
                .distance
                .0
                .as_constant()
                .map_or_else(|| Integer::any(bound.distance.0.clone(), 64), Integer::constant);
            drafts.push(Draft {
                access: number,
                name: self.symbols.fresh_name(&format!("{}_{}", access.word, self.graph.sites[access.site].line)),
                basis: place.distance.basis.clone(),
                place: Place { argument: bound.tensor, ..place.moved(&shift, bound.distance.1) },
                lane: lane.clone(),
                loops: self.iterators(self.graph.scopes[access.scope].level),
                conditions,
                operands: [None, None],
                result: None,
                until: None,
                unknowns: 0,
            });
        }
        Ok(drafts)
    }

    /// Gives a scalar atomic or an await its operands, its result and its exit.
    fn add_values(&mut self, draft: &mut Draft, is_alone: bool) {
        let access = &self.graph.accesses[draft.access];
        let is_followed =
            is_alone && (access.is_exact || access.again.is_some()) && draft.lane.iter().all(|at| *at == Term::ZERO);
        self.may_have_more_order |= !is_followed && access.again.is_some();
        if !is_followed {
            return;
        }
        draft.operands = [access.value, access.compare].map(|operand| {
            let value = self.number(operand?, &draft.lane, true);
            draft.basis = draft.basis.and(&value.basis);
            Some(value.term)
        });
        if access.result.is_some_and(|result| self.graph.nodes[result].is_used) {
            let result = self.builder.result(self.symbols.fresh_name(&format!("{}_result", draft.name)));
            draft.result = Some(*self.results.entry(draft.access).insert_entry(result).get());
        }
        if let Some(again) = access.again {
            let again = self.truth(again, &vec![Term::ZERO; self.graph.nodes[again].ty.shape.len()]);
            (draft.basis, draft.until) = (draft.basis.and(&again.basis), Some(!again.formula));
        }
    }

    /// Adds each tensor that the drafts touch, and gives it with its unit.
    fn add_tensors(&mut self, drafts: &[Draft]) -> BTreeMap<usize, (TensorId, u32)> {
        let mut units = BTreeMap::new();
        for Draft { place, .. } in drafts {
            let unit = units.entry(place.argument).or_insert(self.pointee(place.argument).unwrap_or(1));
            *unit = common_unit(*unit, place.unit);
        }
        let add = |(at, unit): (usize, u32)| {
            let own = || drafts.iter().filter(|draft| draft.place.argument == at);
            let is_followed =
                own().any(|it| self.graph.accesses[it.access].is_exact && it.lane.iter().all(|at| *at == Term::ZERO));
            let mut tensor = Tensor::new(&self.frame.arguments[at].name).elem_size(unit);
            if is_followed && self.pointee(at) == Some(unit) {
                // The last element of a wide access must be covered too.
                let ends = |it: &Draft| {
                    [0, (self.width(&self.graph.accesses[it.access]) - 1) / unit]
                        .map(|more| (it.happens(true), index(it, unit) + more))
                };
                tensor.init = self.initial(at, &Vec::from_iter(own().flat_map(ends)));
            }
            (at, (self.builder.tensor(tensor), unit))
        };
        units.into_iter().map(add).collect()
    }

    pub(super) fn add_ops(&mut self, drafts: Vec<Draft>, spans: &[Span]) -> Result<FxHashMap<String, Origin>, Stop> {
        let (tensors, mut needs) = (self.add_tensors(&drafts), Needs::default());
        let (mut ops, mut origins, mut loads) = (Vec::new(), FxHashMap::default(), self.unknown_loads().into_iter());
        for (at, draft) in drafts.iter().enumerate() {
            self.solver.spend(10 * at)?;
            let (access, tensor) = (&self.graph.accesses[draft.access], draft.place.argument);
            let earlier = Vec::from_iter(drafts[..at].iter().filter(|it| it.place.argument == tensor));
            ops.extend(loads.by_ref().take(draft.unknowns - (ops.len() - at)));
            ops.push(self.ordered(self.op(draft, tensors[&tensor]), draft, &earlier, &mut needs));
            let origin = Origin {
                word: access.word,
                site: self.graph.sites[access.site].clone(),
                span: spans[draft.access],
                shape: self.graph.nodes[access.pointer].ty.shape.clone(),
                tensor: self.graph.arguments[tensor].name.clone(),
                bytes: self.pointee(tensor).unwrap_or(1),
                has_contents: self.frame.arguments[tensor].contents.is_some(),
            };
            origins.insert(draft.name.clone(), origin);
        }
        ops.into_iter().chain(loads).for_each(|op| _ = self.builder.op(op));
        self.solver.spend(1).map(|()| origins)
    }

    fn op(&self, draft: &Draft, (tensor, unit): (TensorId, u32)) -> Op {
        let (access, [value, compare]) = (&self.graph.accesses[draft.access], draft.operands.clone());
        // With its operands unknown, a compare-and-exchange is any atomic that may write.
        let action = if access.action == Action::CompareExchange && compare.is_none() {
            Action::Exchange
        } else {
            access.action
        };
        let mut op = Op::new(&draft.name, action, tensor, index(draft, unit)).mask(draft.happens(false));
        op = op.lanes(draft.lane.iter().flat_map(Term::variables)).loops(draft.loops.iter().copied());
        op = Some(self.width(access)).filter(|width| *width != unit).into_iter().fold(op, Op::width);
        op = access
            .atomicity
            .into_iter()
            .fold(op, |op, (semantics, scope)| op.atomic().semantics(semantics).scope(scope));
        op = compare.into_iter().fold(value.into_iter().fold(op, Op::value), Op::compare);
        draft.until.clone().into_iter().fold(draft.result.into_iter().fold(op, Op::result), Op::until)
    }

    /// Adds the lanes of earlier operations that this one comes after with no barrier.
    fn ordered(&mut self, mut op: Op, draft: &Draft, earlier: &[&Draft], known: &mut Needs) -> Op {
        let graph = self.graph;
        let (access, shape) =
            (&graph.accesses[draft.access], |it: &Draft| &graph.nodes[graph.accesses[it.access].pointer].ty.shape);
        let writes = |it: &Draft| graph.accesses[it.access].action != Action::Load;
        let may_need = writes(draft) && earlier.iter().any(|it| graph.accesses[it.access].result.is_some());
        let needs = if may_need { self.needs_of(access, &draft.lane, known) } else { Vec::new() };
        for other in earlier {
            // The first thread makes every scalar write.
            let is_same_thread = shape(draft) == shape(other)
                && !(access.is_asynchronous || graph.accesses[other.access].is_asynchronous)
                && if shape(draft).is_empty() { writes(draft) && writes(other) } else { self.setup.has_same_layout };
            let needed = needs.iter().filter(|(access, _)| *access == other.access).map(|(_, lane)| lane);
            for lane in needed.chain(is_same_thread.then_some(&draft.lane)) {
                let ties = other.lane.iter().zip(lane).filter(|(_, at)| **at != all());
                op = op.consumes(&other.name, ties.filter_map(|(own, at)| Some((own.vars().first()?.0, at.clone()))));
            }
        }
        op
    }

    pub(super) fn reaches(&mut self, argument: usize, bytes: &Int) -> Result<bool, Stop> {
        for (number, access) in self.graph.accesses.iter().enumerate() {
            let drafts = if self.graph.nodes[access.pointer].bases.contains(&argument) {
                self.draft(number)?
            } else {
                Vec::new()
            };
            for draft in drafts.iter().filter(|it| it.place.argument == argument && !it.basis.is_open) {
                if self.may(draft.happens(true).and((index(draft, 1) + self.width(access)).greater_than(bytes))) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

fn index(draft: &Draft, unit: u32) -> Term {
    &draft.place.distance.term * (draft.place.unit / unit)
}
