//! From the solver's point to evidence that a reader, and plain evaluation, can check.
//!
//! Two conflicting accesses become a program of two statements, and what the directives do to them becomes a
//! schedule. [`Program::confirm`] must then find the pair broken, or the fault is withheld.

use super::query::{Answer, Point, Split};
use super::{Evidence, Export, Judge, Pair};
use crate::c::flow::{Access, FrameId, FrameKind, Role, Step};
use crate::{AffineSchedule, Instance, Program, Reference, Site};
use omega::{Formula, Int, Names, Stop, Term, Var};

/// The most statements in the model of a legal loop. A picture of more would show nothing.
const MAX_STATEMENTS: usize = 200;

/// What lets two accesses change places.
#[derive(Clone, Copy)]
pub enum Reordering {
    /// They are in different threads of the root.
    Threads,
    /// The loop construct with this frame.
    Shared(FrameId),
    Transformed(FrameId),
    Lanes(FrameId),
}

/// An access as a statement, over the trace's variables.
struct Draft {
    iters: Vec<Var>,
    subscripts: Vec<Term>,
    order: Vec<Term>,
    key: Vec<Term>,
    position: usize,
}

impl Judge<'_, '_> {
    fn draft(&self, position: usize, subscripts: Vec<Term>, how: Reordering) -> Option<Draft> {
        let (trace, access) = (self.trace, &self.trace.accesses[position]);
        let thread =
            if let FrameKind::Team { thread, .. } = trace.frames[self.root].kind { Some(thread) } else { None };
        let (from, order, key) = match how {
            Reordering::Threads => {
                let order = [vec![Term::from(thread?)], self.time_within(self.root, position, false)].concat();
                (self.root, order.clone(), order)
            }
            Reordering::Shared(id) | Reordering::Transformed(id) | Reordering::Lanes(id) => {
                let (branch, keys) = self.branch(id, access)?;
                let rest = self.time_within(*keys.levels.last()?, position, false);
                let key = match how {
                    Reordering::Lanes(_) => self.lane_and_step(id, trace.frames[id].nest()?, position)?.1,
                    _ => [keys.terms(), rest.clone()].concat(),
                };
                (id, [self.plain_key((branch, keys)), rest].concat(), key)
            }
        };
        let counters = trace.loops(access.frame).into_iter().filter(|(id, _)| *id > from).map(|(_, level)| level.var);
        let mut iters =
            Vec::from_iter(thread.filter(|_| matches!(how, Reordering::Threads)).into_iter().chain(counters));
        // What else differs between the two instances, such as the start of an inner loop, counts as a counter too.
        let split = Split {
            from,
            team: thread.filter(|_| matches!(how, Reordering::Threads | Reordering::Shared(_))).map(|_| self.root),
        };
        for var in subscripts.iter().chain(&order).chain(&key).flat_map(Term::variables) {
            iters.extend((split.copies(self.variables[var].scope) && !iters.contains(&var)).then_some(var));
        }
        Some(Draft { iters, subscripts, order, key, position })
    }

    /// The program of some accesses with its new order, and the variables of its parameters.
    fn program(&self, drafts: &[Draft], how: Reordering) -> (Program, AffineSchedule, Vec<Var>) {
        let (trace, root) = (self.trace, &self.trace.frames[self.root]);
        let is_size = |var: &Var| {
            !self.variables[*var].scope.is_inside(self.root)
                && self.variables[*var].ty.is_none_or(|ty| ty.bits > 1 || self.variables[*var].role == Role::Input)
        };
        let domains = Vec::from_iter(drafts.iter().map(|draft| {
            let conditions =
                trace.chain(trace.accesses[draft.position].guard).take_while(|at| *at >= root.start.conditions);
            let is_followed = |it: &Formula| {
                it.variables()
                    .iter()
                    .all(|var| draft.iters.contains(var) || is_size(var) || self.variables[*var].role == Role::Counter)
            };
            let mut parts =
                Vec::from_iter(conditions.map(|at| trace.conditions[at].formula.clone()).filter(is_followed));
            parts.reverse();
            Formula::all(parts)
        }));
        let params = drafts.iter().zip(&domains).flat_map(|(draft, domain)| {
            let terms = draft.subscripts.iter().chain(&draft.order).chain(&draft.key);
            terms.flat_map(Term::variables).chain(domain.variables()).filter(|var| !draft.iters.contains(var))
        });
        let (export, mut names, mut arrays) =
            (Export::new(self.variables, params.collect()), Names::default(), rustc_hash::FxHashMap::default());
        let around = trace.chain(root.guard).map(|at| trace.conditions[at].formula.clone());
        let context = Formula::all(around.filter(|it| it.variables().iter().all(|var| export.params.contains(var))));
        let statements = drafts.iter().zip(&domains).enumerate().map(|(at, (draft, domain))| {
            let access = &trace.accesses[draft.position];
            let array: &String = arrays
                .entry(access.place.base)
                .or_insert_with(|| Export::unique(&mut names, &trace.memory[access.place.base].name));
            let mut statement = export.statement(format!("S{at}"), &draft.iters, domain, &draft.order);
            let reference =
                Reference::new(array.clone(), export.terms(&draft.subscripts, &draft.iters), access.is_write);
            statement.references.push(reference.written_as(self.quote(access.span)));
            statement
        });
        let program = export.program(&context, statements.collect());
        let schedule = AffineSchedule::of(&program, drafts.iter().map(|draft| export.terms(&draft.key, &draft.iters)));
        let parallel = match how {
            Reordering::Threads => 1,
            Reordering::Shared(id) => trace.frames[id].nest().map_or(0, |nest| nest.collapse),
            Reordering::Transformed(_) | Reordering::Lanes(_) => 0,
        };
        (program, if parallel > 0 { schedule.parallel(0..parallel) } else { schedule }, export.params)
    }

    /// The values of the sizes at a point, by their names in C.
    fn named(&self, point: &Point, counters: impl Iterator<Item = (Var, Int)>) -> Vec<(String, Int)> {
        let all = Formula::all(point.0.keys().map(|var| var.at_least(0)));
        let sizes = self.sizes(&all).into_iter().map(|var| (var, point.value(&var.into())));
        sizes.chain(counters).map(|(var, value)| (self.variables[var].name.clone(), value)).collect()
    }

    /// The evidence for a fault at one access.
    pub fn describe(&mut self, answer: Answer<Point>, access: &Access, split: Split) -> Answer<Evidence> {
        match answer {
            Answer::No => Answer::No,
            Answer::Maybe(why, failure) => Answer::Maybe(why, failure),
            Answer::Yes(point, failure) => {
                let levels = self.trace.loops(access.frame).into_iter().filter(|(_, level)| level.counter.is_some());
                let counters = Vec::from_iter(
                    levels.map(|(_, level)| (level.var, point.value(&self.second_term(&level.var.into(), split)))),
                );
                Answer::Yes(Evidence { sizes: self.named(&point, counters.into_iter()), pair: None }, failure)
            }
        }
    }

    /// The evidence for a fault between two accesses.
    pub fn confirm(
        &mut self,
        answer: Answer<Point>,
        positions: [usize; 2],
        split: Split,
        how: Reordering,
    ) -> Result<Answer<Evidence>, Stop> {
        let Answer::Yes(point, failure) = answer else {
            return Ok(self.describe(answer, &self.trace.accesses[positions[0]], split));
        };
        let (trace, sides) = (self.trace, [Split::NONE, split]);
        let are_in_rows = positions.iter().all(|at| self.rows.get(at) != Some(&false));
        let mut flat = Vec::from_iter(positions.iter().map(|at| {
            let mut place = (*trace.accesses[*at].place).clone();
            place.path = if are_in_rows { place.path } else { self.flattened(&place.path) };
            Vec::from_iter(place.subscripts().cloned())
        }));
        let common = flat[0].len().min(flat[1].len());
        flat.iter_mut().for_each(|subscripts| subscripts.truncate(common));
        let holds = &mut |this: &mut Self, side: usize, formula: Formula| {
            Ok(point.satisfies(&this.second(&formula, sides[side])))
        };
        let subscripts = self.delinearised(&flat, holds)?.unwrap_or(flat);
        // Under lanes a tie is what breaks the order, so two accesses at one step must be one statement.
        let count = if positions[0] == positions[1] { 1 } else { 2 };
        let drafts =
            positions.into_iter().zip(subscripts).take(count).map(|(at, subscripts)| self.draft(at, subscripts, how));
        let drafts: Vec<Draft> = drafts.collect::<Option<_>>().ok_or(Stop::Unverified)?;
        let (program, schedule, params) = self.program(&drafts, how);
        let mut value = |side: usize, term: &Term| point.value(&self.second_term(term, sides[side]));
        let [first, second] = [0, 1].map(|side| {
            let statement = side.min(count - 1);
            Instance {
                site: Site { statement, reference: 0 },
                iter: drafts[statement].iters.iter().map(|var| value(side, &var.into())).collect(),
            }
        });
        let params = Vec::from_iter(params.iter().map(|var| value(0, &var.into())));
        let confirmed = [(0, &first, &second), (1, &second, &first)].into_iter().find_map(|(side, src, dst)| {
            Some((side, program.confirm(&schedule, &params, src.clone(), dst.clone()).ok()?))
        });
        let Some((side, witness)) = confirmed else {
            return Ok(Answer::Maybe("its witness could not be confirmed".into(), failure));
        };
        let element = Vec::from_iter(trace.accesses[positions[side]].place.subscripts().map(|it| value(side, it)));
        let instances = if side == 0 { [&first, &second] } else { [&second, &first] };
        let counters = instances.map(|Instance { site, iter }| {
            let all = drafts[site.statement].iters.iter().map(|var| &self.variables[*var]).zip(iter.iter().cloned());
            all.filter(|(it, _)| it.role == Role::Counter).map(|(it, value)| (it.name.clone(), value)).collect()
        });
        let pair = Pair {
            counters,
            threads: matches!(how, Reordering::Threads).then(|| instances.map(|it| it.iter[0].clone())),
            witness,
            schedule,
            element,
            spans: [side, 1 - side].map(|side| trace.accesses[positions[side]].span),
        };
        let outer =
            trace.loops(trace.frames[self.root].parent).into_iter().filter(|(_, level)| level.counter.is_some());
        let sizes = self.named(&point, outer.map(|(_, level)| (level.var, point.value(&level.var.into()))));
        Ok(Answer::Yes(Evidence { sizes, pair: Some(pair) }, failure))
    }

    /// A legal loop construct as a program, if every access to what it shares and writes is exact.
    pub(super) fn model(&mut self, id: FrameId) -> Result<Option<(Program, AffineSchedule)>, Stop> {
        let Some(nest) = self.trace.frames[id].nest() else { return Ok(None) };
        let how = if nest.is_shared || nest.is_concurrent {
            Reordering::Shared(id)
        } else if nest.lanes_if.is_some() {
            Reordering::Lanes(id)
        } else {
            Reordering::Transformed(id)
        };
        let (trace, mut drafts) = (self.trace, Vec::new());
        for (base, own) in self.by_base(self.in_bodies(id).into_iter()) {
            let accesses = Vec::from_iter(own.iter().map(|at| &trace.accesses[*at]));
            let is_scalar = trace.memory.symbol(base).is_some() && accesses[0].place.is_whole();
            if is_scalar
                || self.variables[accesses[0].place.version].scope.is_inside(self.root)
                || accesses.iter().all(|it| !it.is_write)
            {
                continue;
            }
            let is_plain = |it: &&Access| {
                it.place.path.iter().all(|step| matches!(step, Step::Index(..) | Step::Row | Step::Cast(_)))
                    && it.place.indices().flat_map(Term::variables).all(|var| !self.is_data(var))
            };
            if !accesses.iter().all(is_plain) || drafts.len() + own.len() > MAX_STATEMENTS {
                return Ok(None);
            }
            let flat = Vec::from_iter(accesses.iter().map(|it| it.place.subscripts().cloned().collect()));
            let holds = &mut |this: &mut Self, at: usize, formula: Formula| {
                Ok(!this.is_possible(trace.formula(accesses[at].guard, 0).and(!formula))?)
            };
            let Some(subscripts) = self.delinearised(&flat, holds)? else { return Ok(None) };
            drafts
                .extend(own.into_iter().zip(subscripts).filter_map(|(at, subscripts)| self.draft(at, subscripts, how)));
        }
        drafts.sort_by_cached_key(|draft| draft.position);
        // With `safelen`, whole vectors run in turn. The model starts them at the first iteration.
        for draft in drafts.iter_mut().filter(|_| matches!(how, Reordering::Lanes(_))) {
            let lane = self.lane_and_step(id, nest, draft.position).map_or(Vec::new(), |it| it.0);
            draft.key.splice(..0, nest.safelen.and_then(|length| lane.first()?.clone().floor_div(length).ok()));
        }
        let (program, schedule, _) = self.program(&drafts, how);
        Ok(Some((program, schedule)))
    }
}
