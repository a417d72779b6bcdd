//! A verdict for every directive of a file.
//!
//! Each starts as undecided, and only what a function's trace shows can change that. So a directive that the parser or
//! the walk never reached cannot pass for legal.
//!
//! An orphaned construct is seen twice over: in its function, as any team might call that, and in each region of the
//! file that does call it. A fault from either counts.

use super::flow::{Choices, File, Learnt, Trace};
use super::ir::{Function, Refusal, Span};
use super::omp;
use super::read::Tokens;
use super::report::{Construct, Ruling};
use super::sightings::{Seen, Sighting, Sightings};
use crate::Error;
use omega::Solver;
use std::collections::BTreeMap;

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
    file: File<'r>,
    tokens: &'r Tokens<'a>,
    assumed: Assumed<'r>,
    /// Each construct before anything is known of it, by its first token.
    blanks: BTreeMap<usize, Construct>,
}

pub fn of_file(file: File, tokens: &Tokens, choices: &Choices, solver: &mut Solver) -> Result<Vec<Construct>, Error> {
    let is_of_loop = |at: usize| tokens.pragma(at).is_some_and(|pragma| pragma.is_of_loop);
    let firsts = tokens
        .pragmas
        .iter()
        .filter(|(at, pragma)| !(pragma.is_scop() || (pragma.is_of_loop && is_of_loop(at.wrapping_sub(1)))));
    let blanks = firsts.map(|(first, pragma)| {
        let stack = (*first..).take_while(|at| at == first || (pragma.is_of_loop && is_of_loop(*at)));
        let directives = stack.map(|at| tokens.excerpt(Span::at(at))).collect();
        let ruling = Ruling::Undecided(vec![tokens.obstacle(unreached(file, *first))]);
        let ((doubts, hints, fixes, notes, model), is_loop) = (Default::default(), pragma.is_of_loop);
        (*first, Construct { directives, is_loop, ruling, doubts, is_derived: false, hints, fixes, notes, model })
    });
    let mut rulings = Rulings { file, tokens, assumed: Assumed::new(&choices.assumed), blanks: blanks.collect() };
    let mut sightings = BTreeMap::<usize, Vec<Sighting>>::new();
    for function in &file.unit.functions {
        for sighting in rulings.function(function, choices, solver) {
            sightings.entry(sighting.token).or_default().push(sighting);
        }
    }
    let constructs =
        rulings.blanks.into_iter().map(|(token, blank)| sightings.remove(&token).and_then(verdict).unwrap_or(blank));
    rulings.assumed.finish().map(|()| constructs.collect())
}

/// The worst of some verdicts on one construct.
fn worst<'s>(sightings: impl Iterator<Item = &'s Sighting>) -> Option<Construct> {
    sightings.map(|it| it.construct.clone()).reduce(|mut worst, next| {
        worst.merge(next);
        worst
    })
}

/// The verdict that all the sightings of a construct come to.
fn verdict(sightings: Vec<Sighting>) -> Option<Construct> {
    let of = |kinds: &[Seen]| worst(sightings.iter().filter(|it| kinds.contains(&it.seen)));
    let Some(orphaned) = of(&[Seen::Orphaned]) else { return of(&[Seen::Own]) };
    let (alone, blamed, called) = (of(&[Seen::InAnyTeam]), of(&[Seen::Blamed]), of(&[Seen::Blamed, Seen::Called]));
    let mut verdict = match (alone, called) {
        (Some(alone), _) if alone.ruling.is_legal().is_some() => alone,
        (_, Some(mut called)) if called.ruling.is_legal() == Some(true) => {
            if let Ruling::Legal(assumptions) | Ruling::RaceFree(assumptions) = &mut called.ruling {
                assumptions.push("only the regions of this file call its function".into());
            }
            called
        }
        (alone, called) => alone.or(called).unwrap_or(orphaned),
    };
    // Its own function may hold more of its stack.
    blamed.into_iter().chain(of(&[Seen::Own])).for_each(|other| verdict.merge(other));
    Some(verdict)
}

impl Rulings<'_, '_> {
    fn function(&mut self, function: &Function, choices: &Choices, solver: &mut Solver) -> Vec<Sighting> {
        if self.blanks.range(function.body.span.first..=function.body.span.last).next().is_none() {
            return Vec::new();
        }
        let (mut sightings, orphan) = self.walk(function, choices.clone(), solver);
        if orphan.is_some() {
            sightings.extend(self.walk(function, Choices { orphan, ..choices.clone() }, solver).0);
        }
        sightings
    }

    /// What one way to walk a function shows. Also returns its first construct that needs a team from a caller.
    fn walk(
        &mut self,
        function: &Function,
        mut choices: Choices,
        solver: &mut Solver,
    ) -> (Vec<Sighting>, Option<Span>) {
        let (file, texts, is_orphaned) = (self.file, self.assumed.texts, choices.orphan.is_some());
        let mut learnt = Learnt::default();
        let mut found = Sightings::new(self.tokens, &self.blanks, texts, is_orphaned);
        // The function's own regions have been judged without the callers' team.
        let is_root =
            |trace: &Trace, id| omp::is_root(trace, id) && (!is_orphaned || Sightings::needs_callers(trace, id));
        // Hints and models are extras: a limit that is reached on the way to them takes nothing from the verdict.
        let work = &mut |judge: &mut omp::Judge| judge.judge().map(|()| judge.illustrate().unwrap_or_default());
        omp::each_root(file, function, (&mut choices, &mut learnt), solver, &is_root, work, &mut |trace, results| {
            self.assumed.note(trace);
            found.read(function, trace, results.into_iter().map(|(root, outcome, _)| (root, outcome)).collect());
        });
        solver.question(|solver| {
            found.with_hints(|blame, outcome| omp::hints(file, function, (&choices, &learnt), blame, outcome, solver))
        })
    }
}
