//! The loops under a stack of directives: `for` or `simd` on top, if any, and transformations below.

use super::Walk;
use super::loops::{Affected, counter_of};
use super::order;
use super::state::union;
use super::statement::Target;
use super::trace::{FrameId, FrameKind, Nest, Origin};
use crate::c::ir::{
    Among, Directive, Expr, Form, Item, Loop, Node, Refusal, Schedule, Sharing, Span, Stmt, StmtKind, Transform,
};
use omega::Formula;

/// A statement under the directives, and its loops if they are affected.
type Part<'u> = (&'u Stmt, Vec<&'u Loop>);

impl<'u> Walk<'u, '_> {
    fn positive(&mut self, expr: &'u Expr, directive: Span) -> Result<i64, Refusal> {
        let constant = self.clause_value(expr).as_constant().and_then(|it| it.to_i64()).filter(|it| *it > 0);
        constant.ok_or_else(|| Refusal::new(directive, "a size or a count in it is not a positive constant"))
    }

    /// What the directives ask for, and the statements that they ask it of.
    fn plan(
        &mut self,
        stack: &[&'u Directive],
        among: Among,
        body: &'u Stmt,
    ) -> Result<(Nest, Vec<Part<'u>>), Refusal> {
        let (top, mut nest) = (stack[0], Nest::default());
        for directive in stack.iter().rev() {
            if let Form::Transform(transform) = &directive.form {
                let values = transform.arguments().iter().map(|it| self.positive(it, directive.span));
                nest.transforms.push((directive.span, transform.with(values.collect::<Result<_, _>>()?)));
            }
        }
        let mut above = None;
        if let Form::Loop { is_simd, .. } = top.form {
            let clauses = &top.clauses;
            nest.collapse = clauses.collapse.as_ref().map_or(Ok(1), |it| self.positive(it, top.span))? as usize;
            nest.safelen = clauses.safelen.as_ref().map(|it| self.positive(it, top.span)).transpose()?;
            let lanes = clauses.simd_if.as_ref().map(|it| self.truth(it)).unwrap_or_default();
            self.rely(&lanes.needs);
            nest.lanes_if = if clauses.is_concurrent { Some(true.into()) } else { is_simd.then_some(lanes.formula) };
            nest.schedule = clauses.schedule.as_ref().map(|Schedule { kind, chunk }| Schedule {
                kind: *kind,
                chunk: chunk.as_ref().map(|it| self.clause_value(it)),
            });
            (nest.is_shared, nest.is_distributed) = (among != Among::Nobody, among == Among::Both);
            (nest.is_ordered, nest.is_aligned, nest.is_concurrent) =
                (clauses.is_ordered, clauses.is_aligned, clauses.is_concurrent);
            nest.ordered_loops =
                clauses.ordered_loops.as_ref().map_or(Ok(0), |it| self.positive(it, top.span))? as usize;
            let is_linear = clauses.items.iter().any(|item| item.step.is_some());
            if (is_linear && nest.collapse.max(nest.ordered_loops) > 1)
                || (stack.len() > 1 && (is_linear || nest.ordered_loops > 0))
            {
                return Err(Refusal::new(
                    top.span,
                    "`linear` and `ordered` with a number are modelled only on plain loops",
                ));
            }
            above = Some((top.span, nest.collapse.max(nest.ordered_loops)));
        }
        let depth = order::depth(&nest.transforms, above)?;
        let bottom = stack[stack.len() - 1].span;
        let (items, fused) = match (nest.transforms.first(), &body.kind) {
            (Some((_, Transform::Fuse(range))), StmtKind::Block(items)) => {
                let fused = match range[..] {
                    [] => 0..items.len(),
                    [first, count] => first as usize - 1..(first as usize - 1).saturating_add(count as usize),
                    _ => 0..0,
                };
                if fused.is_empty() || fused.end > items.len() {
                    return Err(Refusal::new(bottom, "the block has too few loops for this `fuse`"));
                } else if fused.len() < items.len() && stack.len() > 1 {
                    return Err(Refusal::new(
                        bottom,
                        "a directive above a `fuse` that leaves several loops is not modelled",
                    ));
                }
                (&items[..], fused)
            }
            (Some((_, Transform::Fuse(_))), _) => return Err(Refusal::new(bottom, "`fuse` needs a block of loops")),
            _ => (std::slice::from_ref(body), 0..1),
        };
        let part = |(at, item)| Ok((item, perfect(item, if fused.contains(&at) { depth } else { 0 }, top.span)?));
        Ok((nest, items.iter().enumerate().map(part).collect::<Result<_, _>>()?))
    }

    /// Walks a nest whose frame has been entered. On failure the whole body has still been walked.
    pub(super) fn nest(
        &mut self,
        frame: FrameId,
        stack: &[&'u Directive],
        among: Among,
        body: &'u Stmt,
    ) -> Result<(), Refusal> {
        let (mut nest, parts) = self.plan(stack, among, body).inspect_err(|_| self.walled(body))?;
        let (top, is_dealt) = (stack[0], nest.collapse > 0);
        self.trace.frames[frame].kind = FrameKind::Nest(nest.clone().into());
        // Only the counters of the loops that the top directive itself works on are private. Under a transformation,
        // those are new ones. With `simd` the originals get their last values.
        let mut items = top.clauses.items.clone();
        for it in parts[0].1.iter().filter(|_| nest.transforms.is_empty()) {
            let Some(symbol) = counter_of(it).map(|it| it.symbol) else { continue };
            let declares = it
                .start
                .iter()
                .flat_map(|start| Node::Stmt(start).statements())
                .any(|it| matches!(it.kind, StmtKind::Declare(id, _) if id == symbol));
            if !declares && items.iter().all(|item| item.symbol != symbol) {
                let sharing = Sharing::Private { copies_in: false, copies_out: top.clauses.keeps_counters };
                items.push(Item::new(symbol, sharing));
            }
        }
        let sections = self.sections_of(&top.clauses.items);
        let counter = parts[0].1.first().and_then(|it| counter_of(it)).map(|it| it.symbol);
        let steps = top.clauses.items.iter().filter(|item| Some(item.symbol) != counter);
        let steps =
            Vec::from_iter(steps.filter_map(|item| Some((item.symbol, self.clause_value(item.step.as_ref()?)))));
        let outer = self.privatise(frame, &items, sections);
        let linear = Vec::from_iter(steps.into_iter().filter_map(|(symbol, step)| self.linear(symbol, step, top.span)));
        self.targets.push(Target::Wall);
        let (mut branches, guard) = (Vec::new(), self.state.guard);
        for (statement, loops) in &parts {
            let Some(first) = loops.first() else {
                self.statement(statement);
                continue;
            };
            let mut affected =
                Affected { inner: loops.len() - 1, is_dealt, levels: Vec::new(), linear: linear.clone() };
            self.repeat(first, statement.unbraced().span, Some(&mut affected));
            branches.push(affected.levels);
        }
        self.targets.pop();
        self.restore(outer);
        self.state.guard = guard;
        if let Some(refusal) = &self.trace.refusal {
            // Some of the loops may not have been entered.
            return Err(refusal.clone());
        } else if branches.iter().flatten().any(|level| self.summary(*level).leaves_early) {
            return Err(Refusal::new(top.span, "a loop that a directive affects may not be left early"));
        }
        nest.branches = self.keys(frame, &nest, &branches)?;
        let levels = Vec::from_iter(branches.iter().flatten().filter_map(|id| self.trace.frames[*id].level().cloned()));
        self.trace.frames[frame].kind = FrameKind::Nest(nest.into());
        self.combine(frame);
        let unknown = self.trace.variables.add("whether the loops run".into(), super::Role::Opaque, self.here(), None);
        let is_fixed = |last: &omega::Term| levels.iter().all(|level| !last.variables().contains(&level.var));
        self.copy_out(frame, top.span, |copy| {
            // A counter gets its first value even if its own loop is empty.
            let outer = levels.iter().take_while(|level| level.counter != Some(copy.copy.base));
            Formula::all(outer.map(|it| {
                it.last.as_ref().filter(|last| is_fixed(last)).map_or(unknown.at_least(1), |last| last.at_least(0))
            }))
        });
        Ok(())
    }

    /// The new order, if the loops have the form that OpenMP asks for.
    fn keys(&mut self, frame: FrameId, nest: &Nest, branches: &[Vec<FrameId>]) -> Result<Vec<order::Keys>, Refusal> {
        let trace = &self.trace;
        let levels =
            |ids: &Vec<FrameId>| Vec::from_iter(ids.iter().filter_map(|id| Some((*id, trace.frames[*id].level()?))));
        let branches = Vec::from_iter(branches.iter().map(levels));
        let counters = Vec::from_iter(branches.iter().flatten().filter_map(|(_, level)| level.counter));
        let mut needs = trace.frames[frame].needs.clone();
        if nest.schedule.iter().flat_map(|it| &it.chunk).any(|chunk| self.is_divergent(chunk.variables())) {
            return Err(Refusal::new(trace.frames[frame].span, "the threads may not agree on the size of a chunk"));
        }
        for (id, level) in branches.iter().flatten() {
            let refuse = |cause| Err(Refusal::new(Span::at(trace.frames[*id].span.first), cause));
            let Some(last) = &level.last else {
                return refuse(
                    "an affected loop must step a counter to a bound, and change neither the step nor the bound",
                );
            };
            let bounds = Vec::from_iter(
                [last, &level.number]
                    .into_iter()
                    .flat_map(|it| it.variables())
                    .filter(|var| trace.variables[*var].scope.frame != Some(*id)),
            );
            let is_counter = |var: &omega::Var| branches.iter().flatten().any(|(_, level)| level.var == *var);
            if !nest.transforms.is_empty() && bounds.iter().any(|var| trace.variables[*var].scope.frame > Some(frame)) {
                return refuse("the bounds of the affected loops depend on one another");
            } else if nest.is_shared && self.is_divergent(bounds.into_iter().filter(|var| !is_counter(var)).collect()) {
                return refuse("the threads may not agree on the bounds of this loop");
            }
            needs = trace.chain(level.guard).fold(needs, |all, at| union(&all, &trace.conditions[at].needs));
        }
        let accesses = &trace.accesses[trace.frames[frame].start.accesses..];
        let in_loops = |frame| branches.iter().any(|levels| trace.holds(levels[0].0, frame));
        let writes = Vec::from_iter(
            accesses.iter().filter(|it| it.is_write && in_loops(it.frame) && !counters.contains(&it.place.base)),
        );
        for access in accesses.iter().filter(|it| it.origin == Origin::Head || in_loops(it.frame)) {
            let (base, text) = (access.place.base, || self.file.text.quote(access.span));
            let is_own = || {
                branches
                    .iter()
                    .flatten()
                    .any(|(id, level)| level.counter == Some(base) && trace.holds(*id, access.frame))
            };
            // The heads of an inner construct's loops are its own concern.
            let is_head = trace.head_of(access) == Some(frame);
            let cause = match counters.contains(&base) {
                // A call in the head may do as it likes with its own variables.
                false if trace.memory[base].call > trace.frames[frame].call && is_head => continue,
                true if !((is_head && access.is_write) || is_own()) => {
                    format!("the counter `{}` is used outside its own loop", text())
                }
                false if is_head && access.is_write => format!("the head of an affected loop changes `{}`", text()),
                false if is_head && writes.iter().any(|it| trace.memory.kinship(it.place.base, base).may_overlap()) => {
                    format!("`{}` is in the head of an affected loop, and the loop may change it", text())
                }
                _ => continue,
            };
            return Err(Refusal::new(access.span, cause));
        }
        let keys = order::keys(&branches, &nest.transforms);
        self.trace.frames[frame].needs = needs;
        keys.ok_or_else(|| Refusal::new(self.trace.frames[frame].span, "its loops cannot be numbered"))
    }

    /// Walks a construct's statement, which no jump may leave.
    pub(super) fn walled(&mut self, body: &'u Stmt) {
        self.targets.push(Target::Wall);
        self.statement(body);
        self.targets.pop();
    }
}

/// The first loops of a perfect nest.
fn perfect(mut statement: &Stmt, depth: usize, directive: Span) -> Result<Vec<&Loop>, Refusal> {
    let mut loops = Vec::new();
    while loops.len() < depth {
        match &statement.unbraced().kind {
            StmtKind::Loop(it) if it.start.is_some() => {
                loops.push(&**it);
                statement = &it.body;
            }
            StmtKind::Directive(inner, _) => {
                return Err(Refusal::new(inner.span, "an affected loop has a directive of its own"));
            }
            _ if depth == 1 => return Err(Refusal::new(directive, "it is not followed by a `for` loop with a start")),
            _ => {
                return Err(Refusal::new(
                    directive,
                    format!("it needs {depth} perfectly nested loops, and finds {}", loops.len()),
                ));
            }
        }
    }
    Ok(loops)
}
