//! Applies steps to a program's loops.
//!
//! Each statement is kept as its loops, with its place among its siblings before, between and after them.
//! In `for t { for i { S0 } for i { S1 } }`, `S1` is `0, t, 1, i, 0`. Fusing `i` makes that `0, t, 0, i, 1`,
//! and tiling `t` and `i` by 32 then puts `floor(t / 32)` and `floor(i / 32)` in front.

use super::{Step, Steps};
use crate::model::error::Error;
use crate::model::loops::loops;
use crate::model::program::{Program, Visible};
use crate::model::schedule::{AffineSchedule, padded};
use omega::{Int, Names, Solver, Stop, Term};

const MAX_STEPS: usize = 1000;
const MAX_TILED_LOOPS: usize = 250;
/// The most operations that skews may gather in one loop's term. They could double at each step.
const MAX_SKEWED_SIZE: usize = 10_000;

/// The steps that it counts for to find a statement's loops, and to look at one of its places.
const STATEMENT_STEPS: usize = 100;
const PLACE_STEPS: usize = 10;

#[derive(Clone)]
struct Level {
    name: String,
    term: Term,
    is_parallel: bool,
}

/// One statement's loops, and one more place than loops. Equal places mean the same loop.
struct Path {
    levels: Vec<Level>,
    places: Vec<usize>,
}

impl Path {
    fn depth_of(&self, name: &str) -> Option<usize> {
        self.levels.iter().position(|level| level.name == name)
    }
}

/// The depths of some loops around one statement, and the statements in the outermost of them.
type Run = (Vec<usize>, Vec<usize>);

/// Each statement's path, and the solver whose limits apply.
pub struct Tree<'s>(Vec<Path>, Option<&'s mut Solver>);

enum Fault {
    Invalid(String),
    Stopped(Stop),
}

impl<T: Into<String>> From<T> for Fault {
    fn from(cause: T) -> Fault {
        Fault::Invalid(cause.into())
    }
}

impl<'s> Tree<'s> {
    pub fn after(steps: &Steps, program: &Program, mut solver: Option<&'s mut Solver>) -> Result<Tree<'s>, Error> {
        program.require_no_parts()?;
        Error::at_most(MAX_STEPS, "steps in a schedule", steps.0.len())?;
        solver
            .iter_mut()
            .try_for_each(|it| it.spend(STATEMENT_STEPS * program.statements().len()))
            .map_err(Error::Stopped)?;
        let mut tree = Tree(Tree::of(program).0, solver);
        for (at, (step, statements)) in steps.iter().enumerate() {
            let invalid = |cause| Error::invalid(format!("Schedule.Steps[{at}]"), cause);
            let mut chosen = vec![statements.is_empty(); tree.0.len()];
            for name in statements {
                let known = program.statements().iter().map(|statement| statement.name());
                chosen[program.find(name).map_err(|_| invalid(Names::unknown("statement", name, known)))?] = true;
            }
            tree.apply(step, &chosen, statements.is_empty(), program).map_err(|fault| match fault {
                Fault::Invalid(cause) => invalid(cause),
                Fault::Stopped(stop) => Error::Stopped(stop),
            })?;
        }
        Ok(tree)
    }

    pub fn loop_names(mut self, statement: usize) -> Vec<String> {
        self.0.swap_remove(statement).levels.into_iter().map(|level| level.name).collect()
    }

    /// Pays for one pass over all paths.
    fn spend(&mut self) -> Result<(), Fault> {
        let Tree(paths, Some(solver)) = self else { return Ok(()) };
        solver.spend(paths.iter().map(|path| PLACE_STEPS * path.places.len()).sum()).map_err(Fault::Stopped)
    }

    fn of(program: &Program) -> Tree<'s> {
        let mut positions = vec![Vec::new(); program.statements().len()];
        let mut levels = vec![Vec::new(); program.statements().len()];
        let order = |at: usize, position: usize| padded(program.statements()[at].order(), position);
        for it in loops(program) {
            // A loop that runs by `N - i` or `2i` is still the loop `i`.
            let first = it.statements.iter().find(|at| order(**at, it.position).as_constant().is_none());
            let counter = first.and_then(|at| {
                let vars = order(*at, it.position).vars();
                let mut counters = vars.iter().filter(|(var, _)| var.index() >= program.params().len());
                let (var, _) = counters.next().filter(|_| counters.next().is_none())?;
                Some(program.names(*at)[var.index()].to_owned())
            });
            let name = counter.unwrap_or(it.name);
            for at in it.statements {
                positions[at].push(it.position);
                levels[at].push(Level { name: name.clone(), term: order(at, it.position).clone(), is_parallel: false });
            }
        }
        let path = |levels: Vec<Level>| Path { places: vec![0; levels.len() + 1], levels };
        let (mut tree, end) = (Tree(levels.into_iter().map(path).collect(), None), program.depth());
        for depth in 0..=positions.iter().map(Vec::len).max().unwrap_or(0) {
            tree.rank(depth, |at, _| {
                let (start, next) =
                    (depth.checked_sub(1).map_or(0, |outer| positions[at][outer] + 1), positions[at].get(depth));
                let constants: Vec<&Int> =
                    (start..*next.unwrap_or(&end)).map(|position| order(at, position).constant()).collect();
                (constants, next.is_none().then_some(at))
            });
        }
        tree
    }

    /// Numbers the places at one depth from 0 under each parent, in the order of a key.
    fn rank<K: Ord>(&mut self, depth: usize, key: impl Fn(usize, &Path) -> K) {
        let deep = self.0.iter().enumerate().filter(|(_, path)| depth < path.places.len());
        let mut keyed: Vec<_> = deep.map(|(at, path)| (path.places[..depth].to_vec(), key(at, path), at)).collect();
        keyed.sort();
        for siblings in keyed.chunk_by(|a, b| a.0 == b.0) {
            for (place, same) in siblings.chunk_by(|a, b| a.1 == b.1).enumerate() {
                same.iter().for_each(|(.., at)| self.0[*at].places[depth] = place);
            }
        }
    }

    /// The statements in the loop that is at this depth around a statement, in the order of the text.
    fn inside(&self, statement: usize, depth: usize) -> Vec<usize> {
        let mut inside: Vec<usize> = (0..self.0.len())
            .filter(|at| self.0[*at].places.starts_with(&self.0[statement].places[..=depth]))
            .collect();
        inside.sort_by_key(|at| &self.0[*at].places);
        inside
    }

    /// Each run of loops with all these names around a chosen statement.
    fn find(&mut self, names: &[&String], chosen: &[bool]) -> Result<Vec<Run>, Fault> {
        let paths = || self.0.iter().enumerate().filter(|(at, _)| chosen[*at]);
        for (at, name) in names.iter().enumerate() {
            if !paths().any(|(_, path)| path.depth_of(name).is_some()) {
                let known: std::collections::BTreeSet<&str> =
                    paths().flat_map(|(_, path)| &path.levels).map(|level| &level.name[..]).collect();
                return Err(Names::unknown("loop", name, known).into());
            } else if names[..at].contains(name) {
                return Err(format!("the loop `{name}` is named twice").into());
            } else if paths().any(|(_, path)| path.levels.iter().filter(|level| level.name == **name).count() > 1) {
                let advice = "rename a counter, or give the schedule as keys";
                return Err(format!("a loop `{name}` holds another of that name; {advice}").into());
            }
        }
        let (mut found, mut is_found) = (Vec::new(), vec![false; self.0.len()]);
        for at in (0..chosen.len()).filter(|at| chosen[*at]) {
            let depths: Option<Vec<usize>> = names.iter().map(|name| self.0[at].depth_of(name)).collect();
            let Some(depths) = depths.filter(|_| !is_found[at]) else { continue };
            self.spend()?;
            let inside = self.inside(at, *depths.iter().min().ok_or("it names no loop")?);
            inside.iter().for_each(|at| is_found[*at] = true);
            found.push((depths, inside));
        }
        if found.is_empty() { Err("it needs loops that are all around one statement".into()) } else { Ok(found) }
    }

    fn apply(&mut self, step: &Step, chosen: &[bool], is_for_all: bool, program: &Program) -> Result<(), Fault> {
        match step {
            Step::Tile(sizes) => {
                self.tile_each(
                    &Vec::from_iter(sizes.iter().map(|(name, size)| (name, Term::from(*size)))),
                    chosen,
                    program,
                )?;
            }
            Step::TileBy(sizes) => {
                let parse = |size| {
                    Term::parse(size, Visible(program.params(), &[])).map_err(|it| format!("the size `{size}`: {it}"))
                };
                let sizes =
                    sizes.iter().map(|(name, size)| Ok((name, parse(size)?))).collect::<Result<Vec<_>, String>>()?;
                self.tile_each(&sizes, chosen, program)?;
            }
            Step::Interchange(names) if names.len() < 2 => return Err("an interchange needs two or more loops".into()),
            Step::Interchange(names) => {
                self.find(&Vec::from_iter(names), chosen)?
                    .into_iter()
                    .try_for_each(|(depths, inside)| self.interchange(depths, &inside))?;
            }
            Step::Skew(name, by, factor) => {
                self.find(&[name, by], chosen)?;
                self.move_each(name, chosen, |path| Some(&path.levels[path.depth_of(by)?].term * *factor))?;
            }
            Step::Shift(name, amount) => {
                self.find(&[name], chosen)?;
                self.move_each(name, chosen, |_| Some((*amount).into()))?;
            }
            Step::Reverse(name) | Step::Parallel(name) => {
                for (depths, inside) in self.find(&[name], chosen)? {
                    for at in inside {
                        let level = &mut self.0[at].levels[depths[0]];
                        if matches!(step, Step::Parallel(_)) {
                            level.is_parallel = true
                        } else {
                            level.term = -&level.term
                        }
                    }
                }
            }
            Step::Fuse(names) if names.is_empty() => return Err("it names no loop".into()),
            Step::Fuse(names) => self.fuse(names, chosen)?,
            Step::Distribute(name) => {
                for (depths, inside) in self.find(&[name], chosen)? {
                    let copies = self.numbered(inside.chunk_by(|a, b| !is_for_all && chosen[*a] == chosen[*b]))?;
                    self.rank(depths[0], |at, path| (path.places[depths[0]], copies[at]));
                }
            }
        }
        Ok(())
    }

    /// For each statement, which of these disjoint groups holds it.
    fn numbered<'g>(&mut self, groups: impl Iterator<Item = &'g [usize]>) -> Result<Vec<Option<usize>>, Fault> {
        let mut numbers = vec![None; self.0.len()];
        for (number, group) in groups.enumerate() {
            group.iter().for_each(|at| numbers[*at] = Some(number));
        }
        self.spend().map(|()| numbers)
    }

    fn move_each(&mut self, name: &str, chosen: &[bool], amount: impl Fn(&Path) -> Option<Term>) -> Result<(), Fault> {
        for (path, _) in self.0.iter_mut().zip(chosen).filter(|(_, is_chosen)| **is_chosen) {
            if let Some((depth, amount)) = path.depth_of(name).zip(amount(path)) {
                path.levels[depth].term = amount + &path.levels[depth].term;
                if path.levels[depth].term.size() > MAX_SKEWED_SIZE {
                    return Err(format!(
                        "it gives loop `{name}` more than {MAX_SKEWED_SIZE} parts, which is the limit"
                    )
                    .into());
                }
            }
        }
        Ok(())
    }

    fn tile_each(&mut self, sizes: &[(&String, Term)], chosen: &[bool], program: &Program) -> Result<(), Fault> {
        for (depths, inside) in self.find(&Vec::from_iter(sizes.iter().map(|(name, _)| *name)), chosen)? {
            let outermost = depths.into_iter().min().unwrap_or(0);
            inside.into_iter().try_for_each(|at| self.tile(at, outermost, sizes, program.statements()[at].name()))?;
        }
        Ok(())
    }

    fn tile(
        &mut self,
        statement: usize,
        outermost: usize,
        sizes: &[(&String, Term)],
        label: &str,
    ) -> Result<(), Fault> {
        let path = &mut self.0[statement];
        for (at, (name, size)) in (outermost..).zip(sizes) {
            let depth = path.depth_of(name).filter(|depth| *depth >= outermost);
            let depth = depth.ok_or_else(|| {
                format!("statement `{label}` would be in the tiles, but is not in loop `{name}`; distribute first")
            })?;
            let counter = &path.levels[depth].term;
            let term = match size.as_constant() {
                Some(size) => counter
                    .clone()
                    .floor_div(size)
                    .map_err(|_| format!("a tile size must be at least 1, not {size}"))?,
                None => counter.div_mod(size).0,
            };
            let mut names =
                (1..).map(|number| if number == 1 { format!("{name}_tile") } else { format!("{name}_tile{number}") });
            let name = names.find(|name| path.depth_of(name).is_none()).unwrap_or_default();
            path.levels.insert(at, Level { name, term, is_parallel: false });
            path.places.insert(at + 1, 0);
        }
        if path.levels.len() > MAX_TILED_LOOPS {
            Err(format!("it makes more than {MAX_TILED_LOOPS} nested loops, which is the limit").into())
        } else {
            Ok(())
        }
    }

    fn interchange(&mut self, mut wanted: Vec<usize>, inside: &[usize]) -> Result<(), Fault> {
        let mut depths = wanted.clone();
        depths.sort_unstable();
        if let [outer, inner] = depths[..] {
            wanted = vec![inner, outer];
        }
        let innermost = depths[depths.len() - 1];
        let nested = |at: &usize| {
            self.0[*at].levels.len() > innermost
                && self.0[*at].places[..=innermost] == self.0[inside[0]].places[..=innermost]
        };
        if !inside.iter().all(nested) {
            return Err("the loops are not perfectly nested; distribute or fuse first".into());
        }
        for at in inside {
            let before = self.0[*at].levels.clone();
            depths.iter().zip(&wanted).for_each(|(to, from)| self.0[*at].levels[*to] = before[*from].clone());
        }
        Ok(())
    }

    fn fuse(&mut self, names: &[String], chosen: &[bool]) -> Result<(), Fault> {
        let mut found = Vec::new();
        for name in names {
            found.extend(
                self.find(&[name], chosen)?
                    .into_iter()
                    .map(|(depths, inside)| (self.0[inside[0]].places[..=depths[0]].to_vec(), inside)),
            );
        }
        found.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
        found.dedup();
        let groups: Vec<_> = found
            .chunk_by(|(a, _), (b, _)| a[..a.len() - 1] == b[..b.len() - 1])
            .filter(|group| group.len() > 1)
            .collect();
        for group in &groups {
            let (depth, leader) = (group[0].0.len() - 1, group[0].1[0]);
            let (place, name) = (self.0[leader].places[depth], self.0[leader].levels[depth].name.clone());
            let is_parallel = group.iter().all(|(_, inside)| self.0[inside[0]].levels[depth].is_parallel);
            for at in group.iter().flat_map(|(_, inside)| inside) {
                let path = &mut self.0[*at];
                (path.places[depth], path.levels[depth].name, path.levels[depth].is_parallel) =
                    (place, name.clone(), is_parallel);
            }
            let former = self.numbered(group.iter().map(|(_, inside)| &inside[..]))?;
            self.rank(depth + 1, |at, path| (former[at], path.places[depth + 1]));
        }
        if groups.is_empty() {
            Err("there are no two such loops side by side; fuse the loops around them first".into())
        } else {
            Ok(())
        }
    }

    /// The keys, without the places at which no statement has a sibling before it.
    pub fn schedule(mut self, program: &Program) -> AffineSchedule {
        let depths = self.0.iter().map(|path| path.places.len()).max().unwrap_or(0);
        (0..depths).for_each(|depth| self.rank(depth, |_, path| path.places[depth]));
        let matters: Vec<bool> =
            (0..depths).map(|depth| self.0.iter().any(|path| path.places.get(depth) > Some(&0))).collect();
        let (mut keys, mut parallel) = (Vec::new(), Vec::new());
        for Path { levels, places } in self.0 {
            let (mut key, mut positions, mut levels) = (Vec::new(), Vec::new(), levels.into_iter());
            for (place, matters) in places.into_iter().zip(&matters) {
                key.extend(matters.then(|| Term::from(place)));
                if let Some(level) = levels.next() {
                    positions.extend(level.is_parallel.then_some(key.len()));
                    key.push(level.term);
                }
            }
            keys.push(key);
            parallel.push(positions);
        }
        let mut schedule = AffineSchedule::of(program, keys);
        schedule.parallel = parallel;
        schedule
    }
}
