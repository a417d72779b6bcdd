//! A verdict for every directive of a file.
//!
//! Each starts as undecided, and only what a function's trace shows can change that. So a directive that the parser or
//! the walk never reached cannot pass for legal.

use super::flow::{Choices, File, FrameId, FrameKind, Trace};
use super::ir::{Function, Refusal, Span, Transform};
use super::omp::{self, Outcome, Problem};
use super::read::Tokens;
use super::report::{Conflict, Construct, Fault, Rule, Ruling};
use crate::Error;
use omega::Solver;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const STRIPE: &str = "this is `stripe` as OpenMP 6.0 defines it; clang 22.1 runs it in the order of `tile` instead";

/// The user's conditions, and whether any construct could read each.
pub struct Assumed<'a> {
    texts: &'a [String],
    faults: Vec<(usize, omega::Error)>,
    is_used: Vec<bool>,
}

impl<'a> Assumed<'a> {
    pub fn new(texts: &'a [String]) -> Assumed<'a> {
        Assumed { texts, faults: Vec::new(), is_used: vec![false; texts.len()] }
    }

    pub fn note(&mut self, trace: &Trace) {
        self.faults.extend(trace.unsuited.iter().cloned());
        trace.frames.iter().flat_map(|frame| &frame.assumed).for_each(|(at, _)| self.is_used[*at] = true);
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.faults.retain(|(at, _)| !self.is_used[*at]);
        let place = |at: usize| format!("the assumption `{}`", self.texts[at]);
        self.faults
            .iter()
            .min_by_key(|(at, _)| *at)
            .map_or(Ok(()), |(at, error)| Err(Error::Notation { place: place(*at), error: error.clone() }))
    }
}

/// Why a pragma has no place in any trace.
pub fn unreached(file: File, token: usize) -> Refusal {
    let unread = file.unit.unread.iter().find(|(span, ..)| span.holds(token)).map(|(_, refusal, _)| refusal.clone());
    let cause = match file.unit.functions.iter().any(|function| function.body.span.holds(token)) {
        true => "the parser cannot read the directive, or the C around it",
        false => "the directive is not inside a function that the parser can find",
    };
    unread.unwrap_or_else(|| Refusal::new(Span::at(token), cause))
}

struct Rulings<'r, 'a> {
    tokens: &'r Tokens<'a>,
    assumed: Assumed<'r>,
    /// By their first tokens.
    constructs: BTreeMap<usize, Construct>,
}

pub fn of_file(file: File, tokens: &Tokens, assumed: &[String], solver: &mut Solver) -> Result<Vec<Construct>, Error> {
    let is_of_loop = |at: usize| tokens.pragma(at).is_some_and(|pragma| pragma.is_of_loop);
    let firsts = tokens
        .pragmas
        .iter()
        .filter(|(at, pragma)| !(pragma.is_scop() || (pragma.is_of_loop && is_of_loop(at.wrapping_sub(1)))));
    let constructs = firsts.map(|(first, pragma)| {
        let stack = (*first..).take_while(|at| at == first || (pragma.is_of_loop && is_of_loop(*at)));
        let (directives, ruling) = (
            stack.map(|at| tokens.excerpt(Span::at(at))).collect(),
            Ruling::Undecided(vec![tokens.obstacle(unreached(file, *first))]),
        );
        (
            *first,
            Construct {
                directives,
                is_loop: pragma.is_of_loop,
                ruling,
                is_derived: false,
                hints: Vec::new(),
                notes: Vec::new(),
                model: None,
            },
        )
    });
    let mut rulings = Rulings { tokens, assumed: Assumed::new(assumed), constructs: constructs.collect() };
    for function in &file.unit.functions {
        if rulings.constructs.range(function.body.span.first..=function.body.span.last).next().is_some() {
            rulings.function(file, function, solver);
        }
    }
    rulings.assumed.finish().map(|()| rulings.constructs.into_values().collect())
}

impl Rulings<'_, '_> {
    fn function(&mut self, file: File, function: &Function, solver: &mut Solver) {
        let (mut choices, mut outcomes) =
            (Choices { assumed: self.assumed.texts.to_vec(), ..Choices::default() }, Vec::new());
        // Hints and models are extras: a limit that is reached on the way to them takes nothing from the verdict.
        let work = &mut |judge: &mut omp::Judge| judge.judge().map(|()| judge.illustrate().unwrap_or_default());
        omp::each_root(file, function, &mut choices, solver, &omp::is_root, work, &mut |trace, results| {
            let results: FxHashMap<FrameId, Outcome> =
                results.into_iter().map(|(root, outcome, _)| (root, outcome)).collect();
            self.assumed.note(trace);
            match &trace.refusal {
                Some(refusal) => self
                    .constructs
                    .range_mut(function.body.span.first..=function.body.span.last)
                    .for_each(|(_, it)| it.ruling = Ruling::Undecided(vec![self.tokens.obstacle(refusal.clone())])),
                None => self.frames(trace, &results),
            }
            outcomes.extend(results.into_iter().map(|(root, outcome)| (trace.frames[root].span.first, outcome)));
        });
        for (root, outcome) in &outcomes {
            for owner in outcome.problems.iter().map(|problem| problem.owner).collect::<std::collections::BTreeSet<_>>()
            {
                let hints = omp::hints(file, function, &choices, [*root, owner], outcome, solver);
                self.constructs.entry(owner).and_modify(|construct| construct.hints = hints);
            }
        }
    }

    fn frames(&mut self, trace: &Trace, outcomes: &FxHashMap<FrameId, Outcome>) {
        for (id, frame) in trace.frames.iter().enumerate() {
            let (token, parent) = (frame.span.first, frame.parent.map(|parent| &trace.frames[parent]));
            // A combined construct has several frames, and is judged at the first.
            let is_first = parent.is_none_or(|parent| parent.span.first != token)
                && !matches!(frame.kind, FrameKind::Loop(_) | FrameKind::Scop);
            let Some(mut construct) = is_first.then(|| self.constructs.remove(&token)).flatten() else { continue };
            let undecided = |refusal| Ruling::Undecided(vec![self.tokens.obstacle(refusal)]);
            let veil = trace.around(Some(id)).find_map(|it| {
                if let FrameKind::Unmodelled(refusal) = &trace.frames[it].kind { Some((it, refusal)) } else { None }
            });
            let root = if frame.shares_work() {
                trace.team(Some(id))
            } else {
                trace.around(Some(id)).find(|it| outcomes.contains_key(it))
            };
            construct.ruling = match (veil, root.and_then(|root| Some((root, outcomes.get(&root)?)))) {
                (Some((own, refusal)), _) => {
                    construct.is_derived = own != id && !construct.is_loop;
                    undecided(refusal.clone())
                }
                (None, None) => undecided(Refusal::new(frame.span, "its `parallel` region is not in this function")),
                (None, Some((root, outcome))) => self.ruling(trace, [id, root], outcome, &mut construct),
            };
            let mut own = trace.frames[id..frame.end.frames]
                .iter()
                .filter(|it| it.span.first == token)
                .filter_map(|it| it.nest());
            if own.any(|nest| nest.transforms.iter().any(|(_, it)| matches!(it, Transform::Stripe(_)))) {
                construct.notes.push(STRIPE.into());
            }
            self.constructs.insert(token, construct);
        }
    }

    fn ruling(&self, trace: &Trace, [id, root]: [FrameId; 2], outcome: &Outcome, construct: &mut Construct) -> Ruling {
        let (tokens, frame) = (self.tokens, &trace.frames[id]);
        let mut own = Vec::from_iter(outcome.problems.iter().filter(|problem| problem.owner == frame.span.first));
        own.sort_by_cached_key(|problem| problem.rule as usize);
        let faults = Vec::from_iter(own.iter().filter_map(|problem| self.fault(problem)));
        if !faults.is_empty() {
            let pair = own.iter().find_map(|problem| problem.evidence.as_ref()?.pair.as_ref());
            construct.model = pair.map(|pair| (pair.witness.program().clone(), pair.schedule.clone()));
            return Ruling::Illegal(faults);
        }
        // A lock or a barrier means nothing alone. A region is only as good as all that is in it.
        let is_part = id != root && (!frame.shares_work() || matches!(frame.kind, FrameKind::Section));
        let doubts = own.iter().map(|problem| Refusal::new(problem.span, problem.message.clone()));
        let mut obstacles =
            Vec::from_iter(outcome.obstacles.iter().cloned().chain(doubts).map(|it| tokens.obstacle(it)));
        obstacles.dedup();
        let other = outcome.problems.first().filter(|_| id == root || is_part);
        let is_blamed = trace.snags.iter().any(|snag| {
            trace.holds(root, snag.frame)
                && trace.around(snag.frame).take_while(|it| *it > root).all(|it| {
                    !trace.frames[it].shares_work() && !matches!(trace.frames[it].kind, FrameKind::Unmodelled(_))
                })
        });
        let sharers = || trace.frames[id..frame.end.frames].iter().filter(|it| it.shares_work());
        let has_only_parts = sharers().next().is_some_and(|first| first.span.first != frame.span.first);
        construct.is_derived = is_part
            || (frame.is_team()
                && own.is_empty()
                && has_only_parts
                && !is_blamed
                && (other.is_some() || !obstacles.is_empty()));
        if let (Some(problem), true) = (other, obstacles.is_empty()) {
            obstacles.push(tokens.obstacle(Refusal::new(
                Span::at(problem.owner),
                "this construct of the same region is not known to be legal",
            )));
        }
        if !obstacles.is_empty() {
            return Ruling::Undecided(obstacles);
        }
        construct.model = outcome
            .models
            .iter()
            .find(|it| it.0 == frame.span.first)
            .map(|(_, program, schedule)| (program.clone(), schedule.clone()));
        let frames = trace.around(Some(root)).chain(root..trace.frames[root].end.frames);
        let used: std::collections::BTreeSet<usize> =
            frames.flat_map(|id| &trace.frames[id].assumed).map(|it| it.0).collect();
        let assumptions = used
            .into_iter()
            .map(|at| self.assumed.texts[at].clone())
            .chain(outcome.assumptions.iter().cloned())
            .collect();
        if outcome.claims_only_races { Ruling::RaceFree(assumptions) } else { Ruling::Legal(assumptions) }
    }

    fn fault(&self, problem: &Problem) -> Option<Fault> {
        let evidence = problem.evidence.clone()?;
        let conflict = evidence.pair.map(|pair| Conflict {
            is_race: problem.rule != Rule::Reorder,
            witness: pair.witness,
            element: pair.element,
            counters: pair.counters,
            threads: pair.threads,
            accesses: pair.spans.map(|span| self.tokens.excerpt(span)),
        });
        let access = self.tokens.excerpt(problem.span);
        Some(Fault { rule: problem.rule, message: problem.message.clone(), access, sizes: evidence.sizes, conflict })
    }
}
