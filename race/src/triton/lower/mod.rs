//! Makes a launch of a kernel's graph, by evaluating each access at one symbolic lane.
//!
//! For a store of 128 lanes to `out + pid*128 + arange(0, 128)`, the pointer's node is asked for its value at the lane `i`, and
//! answers `out[128·pid0 + i]`. Only what an address or a condition needs is evaluated. A load from a tensor that nothing writes
//! cannot race, so it is left out.

mod access;
mod barriers;
mod bits;
mod consumed;
mod evaluate;
mod frame;
mod integer;
mod pointer;
mod reads;
mod symbols;
mod trips;
mod wrap;

pub use barriers::Span;
pub use integer::signed;

use super::graph::{Event, Graph, Id};
use super::reading::{Obstacle, Reading};
use super::setup::Setup;
use crate::{Builder, Doubt, Error};
use evaluate::Known;
use frame::Frame;
use indexmap::IndexMap;
use integer::Truth;
use omega::{Formula, Int, Solver, Stop, Term, Var};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use symbols::Symbols;

/// The work for a side question, whose answer only makes the model simpler or tighter.
const SIDE_STEPS: u64 = 2_000_000;

struct Lowering<'k> {
    graph: &'k Graph,
    setup: &'k Setup,
    solver: &'k mut Solver,
    builder: Builder,
    frame: Frame,
    symbols: Symbols,
    /// The value of each node at each lane so far. It is cut back when a guess proves wrong.
    known: IndexMap<(Id, Vec<Term>), Known, FxBuildHasher>,
    /// The variables for what the atomics so far have read.
    results: FxHashMap<usize, Var>,
    hazards: Vec<wrap::Hazard>,
    repeated: FxHashSet<usize>,
    depth: usize,
    guesses: usize,
    notes: Vec<String>,
    may_have_more_order: bool,
}

impl<'k> Lowering<'k> {
    fn new(graph: &'k Graph, setup: &'k Setup, solver: &'k mut Solver) -> Result<Lowering<'k>, Error> {
        let mut lowering = Lowering {
            graph,
            setup,
            solver,
            builder: crate::Launch::builder(),
            frame: Frame::default(),
            symbols: Symbols::default(),
            known: IndexMap::default(),
            results: FxHashMap::default(),
            hazards: Vec::new(),
            repeated: consumed::repeated(graph),
            depth: 0,
            guesses: 0,
            notes: Vec::new(),
            may_have_more_order: graph.may_have_more_order,
        };
        lowering.set_up().map(|()| lowering)
    }

    /// Whether a condition may hold. What is not ruled out quickly may.
    fn may(&mut self, condition: Formula) -> bool {
        match condition {
            Formula::Const(holds) => holds,
            _ => self.solver.aside(SIDE_STEPS, |solver| self.builder.may_hold(&condition, solver)) != Ok(false),
        }
    }

    /// What is not understood, and may run.
    fn obstacles(&mut self) -> Result<Vec<Obstacle>, Stop> {
        let mut found = Vec::new();
        for event in &self.graph.events {
            if let Event::Obstacle { scope, site, cause } = event {
                let conditions = self.conditions(*scope)?;
                // A condition that rests on a value that wraps may hold after all.
                let may_hold = |Truth { formula, basis }| {
                    Formula::any(basis.hazards.iter().map(|at| self.hazards[*at].wraps.clone()).chain([formula]))
                };
                let runs = Formula::all(conditions.into_iter().map(|it| it.truth).map(may_hold));
                if self.may(Formula::all(self.frame.ranges.iter().cloned()).and(runs)) {
                    found.push(Obstacle { site: self.graph.sites[*site].clone(), cause: cause.clone() });
                }
            }
        }
        for (number, it) in self.graph.loops.iter().enumerate() {
            if it.draw.is_some_and(|draw| self.graph.has_rival(number, draw, |at| self.frame.arguments[at].tensor)) {
                let cause =
                    "this loop draws its work with an atomic, and has a plain access to an alias of that tensor";
                found.push(Obstacle { site: self.graph.sites[it.site].clone(), cause: cause.into() });
            }
        }
        Ok(found)
    }

    fn reading(mut self) -> Result<Reading, Stop> {
        let (obstacles, name) = (self.obstacles()?, self.graph.name.clone());
        if let Some(first) = obstacles.first() {
            let doubt = Doubt::Unsupported(first.to_string());
            return Ok(Reading { obstacles, notes: self.notes, ..Reading::undecided(name, doubt) });
        }
        // So far the results of atomics were unknown.
        self.known.clear();
        let drafts = self.drafts()?;
        let (wrap, spans) = (self.wrap(&drafts)?, self.spans()?);
        let accesses = self.add_ops(drafts, &spans)?;
        let widths = self.widths();
        let launch = self.builder.build().map_err(|error| Doubt::Unsupported(error.to_string()));
        let (loops, may_have_more_order) = (self.symbols.loop_names, self.may_have_more_order);
        Ok(Reading {
            name,
            launch,
            obstacles,
            notes: self.notes,
            wrap,
            accesses,
            loops,
            widths,
            may_have_more_order,
            has_same_layout: self.setup.has_same_layout,
        })
    }
}

pub fn launch(graph: &Graph, setup: &Setup, solver: &mut Solver) -> Result<Reading, Error> {
    let reading = Lowering::new(graph, setup, solver)?.reading();
    Ok(reading.unwrap_or_else(|stop| Reading::undecided(graph.name.clone(), stop.into())))
}

pub fn reaches(graph: &Graph, setup: &Setup, (name, bytes): (&str, &Int), solver: &mut Solver) -> Result<bool, Error> {
    let mut lowering = Lowering::new(graph, setup, solver)?;
    let argument = lowering.pointer_argument(name).map_err(|cause| Error::new("the argument", cause))?;
    Ok(lowering.reaches(argument, bytes).unwrap_or(true))
}
