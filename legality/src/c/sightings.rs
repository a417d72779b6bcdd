//! What one trace says of each construct in it.
//!
//! `target teams distribute parallel for` is three roots, and so gets three sightings. A `for` in a callee gets one for
//! each call. A loop answers for its own problems, and a lock or a barrier is as good as its region.

use super::flow::{Frame, FrameId, FrameKind, ORPHANED, Snag, TeamKind, Trace};
use super::ir::{Function, Refusal, Span, Transform};
use super::omp::{self, Hint, Outcome, Problem};
use super::read::Tokens;
use super::report::{Conflict, Construct, Fault, Fix, Rule, Ruling};
use std::collections::{BTreeMap, BTreeSet};

const STRIPE: &str = "this is `stripe` as OpenMP 6.0 defines it; clang 22.1 runs it in the order of `tile` instead";

/// Where a construct was met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    /// In its own function.
    Own,
    /// There, but it needs a team from a caller.
    Orphaned,
    /// There, with every thread of some team calling the function.
    InAnyTeam,
    /// In a region that calls its function.
    Called,
    /// In such a region, with something against it that no unknown code is the cause of.
    Blamed,
}

pub struct Sighting {
    /// The construct's first token.
    pub token: usize,
    pub seen: Seen,
    pub construct: Construct,
    /// The root that judged it, and the token of its own directive, if that has problems.
    blame: Option<(FrameId, usize)>,
}

pub struct Sightings<'s, 'a> {
    tokens: &'s Tokens<'a>,
    blanks: &'s BTreeMap<usize, Construct>,
    assumed: &'s [String],
    has_callers: bool,
    all: Vec<Sighting>,
    outcomes: BTreeMap<FrameId, (omp::Site, Outcome)>,
    orphan: Option<Span>,
}

fn refusal(frame: &Frame) -> Option<&Refusal> {
    if let FrameKind::Unmodelled(refusal) = &frame.kind { Some(refusal) } else { None }
}

impl<'s, 'a> Sightings<'s, 'a> {
    pub fn new(
        tokens: &'s Tokens<'a>,
        blanks: &'s BTreeMap<usize, Construct>,
        assumed: &'s [String],
        has_callers: bool,
    ) -> Self {
        Sightings { tokens, blanks, assumed, has_callers, all: Vec::new(), outcomes: BTreeMap::new(), orphan: None }
    }

    /// Whether a frame is the callers' team, or is in a construct that binds to it.
    pub fn needs_callers(trace: &Trace, id: FrameId) -> bool {
        id == 0 || trace.around(Some(id)).any(|it| trace.frames[it].shares_work() && trace.binds(it, 0))
    }

    pub fn read(&mut self, function: &Function, trace: &Trace, outcomes: Vec<(FrameId, Outcome)>) {
        self.outcomes = outcomes.into_iter().map(|(root, outcome)| (root, (omp::site(trace, root), outcome))).collect();
        if let Some(refusal) = &trace.refusal {
            let seen = if self.has_callers { Seen::InAnyTeam } else { Seen::Own };
            for (token, blank) in self.blanks.range(function.body.span.first..=function.body.span.last) {
                let construct = Construct { ruling: self.undecided(refusal.clone()), ..blank.clone() };
                self.all.push(Sighting { token: *token, seen, construct, blame: None });
            }
            return;
        }
        for (id, frame) in trace.frames.iter().enumerate().skip(usize::from(self.has_callers)) {
            let parent = frame.parent.filter(|it| !(self.has_callers && *it == 0)).map(|it| &trace.frames[it]);
            // A combined construct has several frames, and is judged at the first, and at each that is a root.
            let is_first = parent.is_none_or(|parent| parent.span.first != frame.span.first);
            let root = match &frame.kind {
                FrameKind::Loop(_) | FrameKind::Scop => continue,
                FrameKind::Nest(nest) if nest.is_distributed => trace.team(parent.and_then(|team| team.parent)),
                _ if !is_first && !self.outcomes.contains_key(&id) => continue,
                _ if frame.shares_work() => trace.team(Some(id)),
                _ => trace.around(Some(id)).find(|it| trace.frames[*it].is_team() || self.outcomes.contains_key(it)),
            };
            self.all.extend(self.sighting(trace, id, root));
            let is_team_wide = self.tokens.pragma(frame.span.first).is_none_or(|it| it.name != "ordered");
            if frame.call == 0 && is_team_wide && refusal(frame).is_some_and(|it| it.cause == ORPHANED) {
                self.orphan.get_or_insert(frame.span);
            }
        }
    }

    fn undecided(&self, refusal: Refusal) -> Ruling {
        Ruling::Undecided(vec![self.tokens.obstacle(refusal)])
    }

    fn sighting(&self, trace: &Trace, id: FrameId, root: Option<FrameId>) -> Option<Sighting> {
        let (frame, first) = (&trace.frames[id], trace.frames[id].span.first);
        let (token, blank) =
            self.blanks.range(..=first).next_back().filter(|(token, it)| first < *token + it.directives.len())?;
        let (mut construct, mut blame) = (blank.clone(), None);
        let veil = trace.around(Some(id)).find_map(|it| Some((it, refusal(&trace.frames[it])?)));
        let is_orphaned =
            trace.around(Some(id)).filter_map(|it| refusal(&trace.frames[it])).any(|it| it.cause == ORPHANED);
        let mut seen = match () {
            () if frame.call != 0 => Seen::Called,
            () if self.has_callers => Seen::InAnyTeam,
            () if is_orphaned => Seen::Orphaned,
            () => Seen::Own,
        };
        construct.ruling = match (veil, root.and_then(|root| Some((root, &self.outcomes.get(&root)?.1)))) {
            (Some((own, refusal)), _) => {
                construct.is_derived = own != id && !construct.is_loop;
                self.undecided(refusal.clone())
            }
            _ if matches!(frame.kind, FrameKind::Assume) => {
                construct.is_derived = true;
                Ruling::Legal(Vec::new())
            }
            (None, None) if seen != Seen::Own => return None,
            (None, None) => {
                seen = Seen::Orphaned;
                self.undecided(Refusal::new(frame.span, ORPHANED))
            }
            // A loop of the callee's own is judged with that function.
            (None, Some((root, _))) if root != id && frame.nest().is_some_and(|nest| !nest.is_shared) => return None,
            (None, Some((root, outcome))) => {
                blame = outcome.problems.iter().any(|it| it.owner == first).then_some((root, first));
                self.ruling(trace, [id, root], outcome, &mut construct)
            }
        };
        if seen == Seen::Called {
            let outermost = trace.around(Some(id)).filter(|it| trace.frames[*it].is_team()).last();
            let is_unknown = |it: &&Snag| it.is_wild && it.frame.is_some_and(|id| refusal(&trace.frames[id]).is_none());
            let is_blurred = trace
                .snags
                .iter()
                .filter(is_unknown)
                .any(|it| outermost.is_none_or(|team| trace.holds(team, it.frame)));
            let is_accused = blame.is_some() || veil.is_some_and(|(own, _)| own == id);
            let is_illegal = construct.ruling.is_legal() == Some(false);
            seen = if is_illegal || (is_accused && !is_blurred) { Seen::Blamed } else { Seen::Called };
            blame = blame.filter(|_| is_illegal);
        }
        let mut own =
            trace.frames[id..frame.end.frames].iter().filter(|it| it.span.first == first).filter_map(|it| it.nest());
        if own.any(|nest| nest.transforms.iter().any(|(_, it)| matches!(it, Transform::Stripe(_)))) {
            construct.notes.push(STRIPE.into());
        }
        Some(Sighting { token: *token, seen, construct, blame })
    }

    /// The sightings, and the first construct that needs a team from a caller.
    pub fn with_hints(
        mut self,
        mut hints: impl FnMut((omp::Site, usize), &Outcome) -> Vec<Hint>,
    ) -> (Vec<Sighting>, Option<Span>) {
        let mut tried = BTreeSet::new();
        for Sighting { construct, blame, .. } in &mut self.all {
            let Some((root, owner)) = blame.filter(|blame| tried.insert(*blame)) else { continue };
            let (site, outcome) = &self.outcomes[&root];
            for Hint { text, edit } in hints((*site, owner), outcome) {
                let fix = |(token, clauses, moved)| Fix {
                    hint: text.clone(),
                    directive: self.tokens.excerpt(Span::at(token)),
                    clauses,
                    moved,
                };
                construct.fixes.extend(edit.map(fix));
                construct.hints.push(text);
            }
        }
        (self.all, self.orphan)
    }

    fn ruling(&self, trace: &Trace, [id, root]: [FrameId; 2], outcome: &Outcome, construct: &mut Construct) -> Ruling {
        let (tokens, frame) = (self.tokens, &trace.frames[id]);
        let mut own = Vec::from_iter(outcome.problems.iter().filter(|problem| problem.owner == frame.span.first));
        own.sort_by_cached_key(|problem| problem.rule as usize);
        let faults = Vec::from_iter(own.iter().filter_map(|problem| self.fault(problem)));
        let doubts = own
            .iter()
            .filter(|problem| problem.evidence.is_none())
            .map(|problem| Refusal::new(problem.span, problem.message.clone()));
        let mut obstacles =
            Vec::from_iter(outcome.obstacles.iter().cloned().chain(doubts).map(|it| tokens.obstacle(it)));
        obstacles.dedup();
        if !faults.is_empty() {
            construct.doubts = obstacles;
            let pair = own.iter().find_map(|problem| problem.evidence.as_ref()?.pair.as_ref());
            construct.model = pair.map(|pair| (pair.witness.program().clone(), pair.schedule.clone()));
            return Ruling::Illegal(faults);
        }
        // A lock or a barrier means nothing alone. A region is only as good as all that is in it.
        let is_part =
            id != root && own.is_empty() && (!frame.shares_work() || matches!(frame.kind, FrameKind::Section));
        // The callers' team has no verdict of its own, so its first construct speaks for it.
        let is_first = id != root
            && trace.frames[root].team_kind() == Some(TeamKind::Callers)
            && trace.frames[root].span.first == frame.span.first;
        let other = outcome.problems.first().filter(|_| id == root || is_part);
        let is_blamed = trace.snags.iter().any(|snag| {
            trace.holds(root, snag.frame)
                && trace.around(snag.frame).take_while(|it| *it > root).all(|it| {
                    !trace.frames[it].shares_work() && !matches!(trace.frames[it].kind, FrameKind::Unmodelled(_))
                })
        });
        let sharers = || trace.frames[id..frame.end.frames].iter().filter(|it| it.shares_work());
        let has_only_parts = sharers().next().is_some_and(|first| first.span.first != frame.span.first)
            && (sharers().all(|it| it.call == frame.call) || outcome.problems.iter().any(|it| it.evidence.is_some()));
        construct.is_derived = (is_part && !is_first)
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
        let used: BTreeSet<usize> = frames.flat_map(|id| &trace.frames[id].assumed).map(|it| it.0).collect();
        let assumptions =
            used.into_iter().map(|at| self.assumed[at].clone()).chain(outcome.assumptions.iter().cloned()).collect();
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
        let (variable, message) = (problem.name.clone(), problem.message.clone());
        Some(Fault { rule: problem.rule, variable, message, access, sizes: evidence.sizes, conflict })
    }
}
