//! Chooses what a picture shows: two loops, a window on each, and what happens in each cell.
//!
//! For a witness from (0, 5) to (1, 0), the window is a few iterations around both. If they are far apart,
//! an axis has two stretches with a gap between, so bounds of 10^12 draw as small as bounds of 10.

use crate::result::deeds::{element, verbs};
use legality::{AffineSchedule, Breach, Instance, Program, Witness};
use omega::{Formula, Int, Op, Solver, Stop, System, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The iterations shown on each side of a witness, and along each loop of a legal schedule.
const MARGIN: i64 = 4;
const SIDE: i64 = 10;

/// The most statements that are looked at, and references of each.
const STATEMENTS: usize = 64;
const REFERENCES: usize = 64;

/// The outermost loops among which a legal schedule's plane is chosen.
const LOOPS: usize = 6;

/// A schedule that has a verdict. Without a witness it is legal.
pub struct Subject<'a> {
    pub program: &'a Program,
    pub schedule: &'a AffineSchedule,
    /// What the schedule assumes of the parameters.
    pub context: Formula,
    pub witness: Option<&'a Witness>,
}

/// A row and a column.
pub type Place = [usize; 2];

pub struct Cell {
    /// The leading terms of its key that divide. Cells of one tile share them.
    pub tile: Vec<Int>,
    /// Its place in the new order among the cells shown. Cells that run at once have the same.
    pub rank: usize,
    key: Vec<Int>,
}

#[derive(Default)]
pub struct Scene {
    pub title: String,
    /// The counter down the side and the counter across, each with its values.
    pub axes: [(String, Vec<Int>); 2],
    pub cells: BTreeMap<Place, Cell>,
    pub arrows: BTreeSet<[Place; 2]>,
    pub is_broken: bool,
    pub captions: Vec<String>,
}

/// A plane through the iteration space: two counters vary, and the rest are those of `origin`.
struct Plane<'a> {
    subject: &'a Subject<'a>,
    /// The statement whose keys number the cells, then the others.
    statements: Vec<usize>,
    params: &'a [Int],
    origin: &'a [Int],
    /// A single loop goes across, with no counter down the side.
    counters: [Option<usize>; 2],
    values: [Vec<Int>; 2],
}

fn evaluate(terms: &[Term], point: &[Int]) -> Vec<Int> {
    terms.iter().map(|term| term.evaluate(point).unwrap_or_default()).collect()
}

fn axes(mut chosen: Vec<usize>) -> [Option<usize>; 2] {
    chosen.sort_unstable();
    let across = chosen.pop();
    [chosen.pop(), across]
}

impl Plane<'_> {
    /// The statement's variables in a cell, if it runs there.
    fn point(&self, statement: usize, place: Place) -> Option<Vec<Int>> {
        let it = &self.subject.program.statements()[statement];
        let counter = |at: usize| match self.counters.iter().position(|counter| *counter == Some(at)) {
            Some(axis) => self.values[axis][place[axis]].clone(),
            None => self.origin.get(at).cloned().unwrap_or_default(),
        };
        let point: Vec<Int> = self.params.iter().cloned().chain((0..it.iters().len()).map(counter)).collect();
        (it.domain().evaluate(&point) == Some(true)).then_some(point)
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        (0..self.values[0].len()).flat_map(|row| (0..self.values[1].len()).map(move |column| [row, column]))
    }

    fn cell(&self, place: Place) -> Option<Cell> {
        let (statement, point) =
            self.statements.iter().find_map(|statement| Some((*statement, self.point(*statement, place)?)))?;
        let terms = self.subject.schedule.key(statement);
        let divides = |term: &Term| term.ops().iter().any(|(op, _)| matches!(**op, Op::Floor(..)));
        let tile =
            terms.iter().take(terms.iter().rposition(divides).map_or(0, |last| last + 1)).filter(|term| divides(term));
        let mut key = evaluate(terms, &point);
        for position in self.subject.schedule.parallel_positions(statement) {
            key.get_mut(*position).into_iter().for_each(|value| *value = Int::ZERO);
        }
        Some(Cell { tile: evaluate(&Vec::from_iter(tile.cloned()), &point), rank: 0, key })
    }

    /// Drops the rows and columns in which nothing runs, unless they hold one of these points.
    fn trim(&mut self, kept: &[[Int; 2]]) {
        let filled: Vec<Place> = self.places().filter(|place| self.cell(*place).is_some()).collect();
        for (axis, values) in self.values.iter_mut().enumerate() {
            let is_needed = |(at, value): &(usize, Int)| {
                filled.iter().any(|place| place[axis] == *at) || kept.iter().any(|point| point[axis] == *value)
            };
            *values = values.drain(..).enumerate().filter(is_needed).map(|(_, value)| value).collect();
        }
    }

    /// From each access to the nearest earlier one that it depends on, where that is in another cell.
    fn dependences(&self, solver: &mut Solver) -> Result<BTreeSet<[Place; 2]>, Stop> {
        let statements = self.subject.program.statements();
        let runs = self
            .places()
            .flat_map(|place| self.statements.iter().filter_map(move |at| Some((*at, place, self.point(*at, place)?))));
        let mut runs: Vec<_> = runs.collect();
        runs.sort_by_cached_key(|(at, _, point)| (evaluate(statements[*at].order(), point), *at));
        // For each element, where it was last read and last written.
        let mut latest: FxHashMap<(&str, Vec<Int>), [Option<Place>; 2]> = FxHashMap::default();
        let mut arrows = BTreeSet::new();
        for (at, place, point) in runs {
            for is_write in [false, true] {
                for reference in statements[at]
                    .references()
                    .iter()
                    .filter(|reference| reference.is_write() == is_write)
                    .take(REFERENCES)
                {
                    solver.spend(reference.subscripts().iter().map(Term::size).sum())?;
                    let [read, written] =
                        latest.entry((reference.array(), evaluate(reference.subscripts(), &point))).or_default();
                    let sources = [*written, read.take_if(|_| is_write)];
                    arrows.extend(
                        sources.into_iter().flatten().filter(|source| *source != place).map(|source| [source, place]),
                    );
                    *if is_write { written } else { read } = Some(place);
                }
            }
        }
        Ok(arrows)
    }

    fn scene(&self, title: String) -> Scene {
        let mut cells: BTreeMap<Place, Cell> =
            self.places().filter_map(|place| Some((place, self.cell(place)?))).collect();
        let keys: BTreeSet<Vec<Int>> = cells.values().map(|cell| cell.key.clone()).collect();
        cells.values_mut().for_each(|cell| cell.rank = 1 + keys.range(..cell.key.clone()).count());
        let (program, names) = (self.subject.program, self.subject.program.statements()[self.statements[0]].iters());
        let others = names
            .iter()
            .zip(self.origin)
            .enumerate()
            .filter(|(at, _)| !self.counters.contains(&Some(*at)))
            .map(|(_, pair)| pair);
        let fixed = Vec::from_iter(
            program.params().iter().zip(self.params).chain(others).map(|(name, value)| format!("{name} = {value}")),
        );
        let mut captions = Vec::from_iter((!fixed.is_empty()).then(|| format!("Drawn at {}.", fixed.join(", "))));
        let moving = |at: &usize| {
            Vec::from_iter(self.subject.schedule.key(*at).iter().filter(|term| term.as_constant().is_none()))
        };
        if self.statements.iter().any(|other| moving(other) != moving(&self.statements[0])) {
            captions.push(format!(
                "The numbers and tiles are those of {}.",
                program.statements()[self.statements[0]].name()
            ));
        }
        let axes = [0, 1].map(|axis| {
            (self.counters[axis].and_then(|at| names.get(at)).cloned().unwrap_or_default(), self.values[axis].clone())
        });
        Scene { title, axes, cells, captions, ..Scene::default() }
    }
}

impl Scene {
    pub fn broken(subject: &Subject, witness: &Witness) -> Scene {
        let (program, mut ends) = (subject.program, [&witness.src, &witness.dst]);
        ends.sort_by_cached_key(|end| std::cmp::Reverse(end.iter.len()));
        let (statement, depth) = (ends[0].site.statement, ends[0].iter.len());
        // The loop that orders the two in the program, the one that the schedule gets wrong, then any.
        let differing = witness
            .distance()
            .into_iter()
            .enumerate()
            .filter(|(_, step)| !step.is_zero())
            .map(|(at, _)| at)
            .collect::<Vec<_>>();
        let (Breach::Reversed(position) | Breach::Parallel(position)) = witness.breach else {
            return Scene::between(subject, witness, ends, differing);
        };
        let blamed = subject.schedule.key(statement).get(position).map(Term::variables).unwrap_or_default();
        let blamed = blamed
            .into_iter()
            .rev()
            .filter_map(|var| var.index().checked_sub(program.params().len()))
            .filter(|at| *at < depth);
        Scene::between(
            subject,
            witness,
            ends,
            differing.first().copied().into_iter().chain(blamed).chain(differing.clone()).collect(),
        )
    }

    fn between(subject: &Subject, witness: &Witness, ends: [&Instance; 2], wanted: Vec<usize>) -> Scene {
        let mut seen = FxHashSet::default();
        let counters =
            axes(wanted.into_iter().chain(0..ends[0].iter.len()).filter(|at| seen.insert(*at)).take(2).collect());
        let position = |end: &Instance| {
            counters.map(|counter| {
                counter.and_then(|at| end.iter.get(at).or(ends[0].iter.get(at))).cloned().unwrap_or_default()
            })
        };
        let points = [&witness.src, &witness.dst].map(position);
        let values = [0, 1].map(|axis| {
            let margin = if counters[axis].is_some() { MARGIN } else { 0 };
            Vec::from_iter(BTreeSet::from_iter(
                points.iter().flat_map(|point| (-margin..=margin).map(|step| &point[axis] + step)),
            ))
        });
        let statements = ends.map(|end| end.site.statement).to_vec();
        let mut plane = Plane { subject, statements, params: &witness.params, origin: &ends[0].iter, counters, values };
        plane.trim(&points);
        let element = element(witness, &witness.element);
        let mut scene = plane.scene(format!("Illegal: the {} dependence on {element} is broken", witness.kind));
        scene
            .arrows
            .insert(points.map(|point| [0, 1].map(|axis| plane.values[axis].binary_search(&point[axis]).unwrap_or(0))));
        let [first, then] = verbs(witness);
        let deeds = [("First", &witness.src, first), ("Then", &witness.dst, then)].map(|(when, end, verb)| {
            let names = subject.program.statements()[end.site.statement].iters();
            let counters = Vec::from_iter(names.iter().zip(&end.iter).map(|(name, value)| format!("{name} = {value}")));
            format!("{when} ({}) {verb} {}.", counters.join(", "), subject.program.text(end.site))
        });
        let fate = if matches!(witness.breach, Breach::Reversed(_)) {
            "The new order runs them the other way round."
        } else {
            "The new order lets them run at once."
        };
        scene.captions.splice(..0, deeds.into_iter().chain([fate.into()]));
        Scene { is_broken: true, ..scene }
    }

    /// The plane of a deepest statement that shows the most different dependences.
    pub fn kept(subject: &Subject, solver: &mut Solver) -> Result<Scene, Stop> {
        let (program, title) = (subject.program, "Legal: every dependence is kept");
        let mut statements: Vec<usize> = (0..program.statements().len()).collect();
        statements.sort_by_cached_key(|at| std::cmp::Reverse(program.statements()[*at].iters().len()));
        statements.truncate(STATEMENTS);
        let mut corners = statements.iter().filter_map(|at| Some((*at, corner(subject, *at, solver).transpose()?)));
        let Some((statement, point)) = corners.next() else {
            return Ok(Scene { title: title.into(), captions: vec!["No iteration runs.".into()], ..Scene::default() });
        };
        let point = point?;
        let (params, origin) = point.split_at(program.params().len());
        statements.retain(|at| *at != statement && program.statements()[*at].iters().len() == origin.len());
        statements.insert(0, statement);
        let depth = origin.len().min(LOOPS);
        let mut pairs: Vec<Vec<usize>> =
            (0..depth).flat_map(|outer| (outer + 1..depth).map(move |inner| vec![outer, inner])).collect();
        pairs.extend((depth < 2).then(|| (0..depth).collect()));
        let scenes = pairs.into_iter().map(axes).map(|counters| {
            let values = counters.map(|counter| {
                counter.map_or(vec![Int::ZERO], |at| (0..SIDE).map(|step| &origin[at] + step).collect())
            });
            let mut plane = Plane { subject, statements: statements.clone(), params, origin, counters, values };
            plane.trim(&[]);
            Ok(Scene { arrows: plane.dependences(solver)?, ..plane.scene(title.into()) })
        });
        let scenes = scenes.collect::<Result<Vec<_>, Stop>>()?;
        let variety = |scene: &Scene| {
            FxHashSet::from_iter(scene.arrows.iter().map(|[from, to]| [0, 1].map(|axis| to[axis].cmp(&from[axis]))))
                .len()
        };
        Ok(scenes.into_iter().min_by_key(|scene| std::cmp::Reverse(variety(scene))).unwrap_or_default())
    }
}

/// Parameters and counters at which a statement runs, with as much room after them as can be found.
fn corner(subject: &Subject, statement: usize, solver: &mut Solver) -> Result<Option<Vec<Int>>, Stop> {
    let (program, it) = (subject.program, &subject.program.statements()[statement]);
    let (params, vars) = (program.params().len(), program.params().len() + it.iters().len());
    let runs = Formula::all([program.assumption(), &subject.context, it.domain()].map(Formula::clone));
    let mut found = Ok(None);
    for room in [SIDE - 1, 2, 0] {
        let mut system = System::from(&runs);
        system.require(it.domain().substitute(|var| var + if var.index() < params { 0 } else { room }));
        found = solver.solve(&system).decided();
        if let Ok(Some(_)) = found {
            break;
        }
    }
    Ok(found?.map(|model| (0..vars).map(|at| model[Var::at(at)].clone()).collect()))
}
