//! Which write does a read see?
//!
//! In `for i { for j { s[i] = … ; … = s[i] } }` the read has many earlier writes, and sees the last. A write in the same iteration
//! of more loops is later than one in fewer, so the levels are taken from the deepest, each for the reads that are still
//! uncovered. Within a level, a write is *killed* where another lies between it and the read, which a projection finds.

use super::relations::{Layout, Pair};
use crate::check::{Checker, Search};
use crate::model::{IslNames, Loop, Program, Site, loops};
use omega::{Formula, Relation, Solver, Stop, System, Var};
use std::borrow::BorrowMut;
use std::collections::BTreeMap;

/// The value-based dependences of a program. Names that isl would not read are changed as in `convert --to isl`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataflow {
    /// From each write to the instances that read its value.
    pub flow: Relation,
    /// From each instance to the elements that it reads before any is written: the program's input.
    pub unwritten: Relation,
    /// The arrays that a loop's iterations use only for themselves.
    pub private: Vec<Private>,
}

/// An array that a loop reads and writes, where each read sees a write of its own iteration. Each iteration could have a copy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Private {
    /// The array.
    pub array: String,
    /// The loop's name, as in [`Loop`].
    pub name: String,
    /// Its position in the original order.
    pub position: usize,
    /// The statements inside it.
    pub statements: Vec<usize>,
    /// Whether a statement outside the loop reads a value from it, so that the last values must be copied out.
    pub is_read_later: bool,
}

impl<S: BorrowMut<Solver>> Checker<'_, S> {
    /// The write that each read sees. An instance reads before it writes, unless it is a C statement that does otherwise.
    ///
    /// ```
    /// use legality::{Program, omega::Solver};
    ///
    /// let program = Program::builder(["n"])
    ///     .statement("Set", ["i"]).domain("0 <= i < n").order(["i", "0"]).writes("t")
    ///     .statement("Use", ["i"]).domain("0 <= i < n").order(["i", "1"]).reads("t")
    ///     .build()?;
    /// let found = program.prepare()?.checker().dataflow()?;
    /// assert!(found.flow.is_equal(&"[n] -> { Set[i] -> Use[i] : 0 <= i < n }".parse()?, &mut Solver::default())?);
    /// assert_eq!((&found.private[0].array[..], &found.private[0].name[..]), ("t", "i"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn dataflow(&mut self) -> Result<Dataflow, Stop> {
        self.search().ask(dataflow)
    }
}

/// What one read sees.
struct Sources {
    read: Site,
    /// Each write that some instance sees, with the level at which it comes first.
    seen: Vec<Pair>,
    unwritten: Option<Formula>,
}

fn dataflow(search: &mut Search) -> Result<Dataflow, Stop> {
    let program = &search.prepared.program;
    let mut writes = BTreeMap::<&str, Vec<Site>>::new();
    program
        .sites()
        .filter(|(_, it)| it.is_write)
        .for_each(|(site, it)| writes.entry(&it.array).or_default().push(site));
    let reads = program.sites().filter(|(_, reference)| !reference.is_write);
    let all = reads
        .map(|(read, it)| sources(program, read, writes.get(it.array()).map_or(&[], Vec::as_slice), search.solver));
    let (all, names) = (all.collect::<Result<Vec<_>, _>>()?, IslNames::of(program));
    let unwritten = all.iter().filter_map(|it| Some((it.read, it.unwritten.as_ref()?)));
    Ok(Dataflow {
        flow: Pair::relation(program, &names, all.iter().flat_map(|it| &it.seen)),
        unwritten: Layout::elements(program, &names, unwritten),
        private: loops(program).into_iter().flat_map(|it| private(program, &it, &all)).collect(),
    })
}

fn sources(program: &Program, read: Site, writes: &[Site], solver: &mut Solver) -> Result<Sources, Stop> {
    let layout = Layout::new(program, read);
    let mut candidates = Vec::from_iter(writes.iter().flat_map(|write| layout.pairs(*write)));
    solver.spend(64 * (1 + candidates.len()))?;
    candidates.sort_by_key(|pair| std::cmp::Reverse(pair.level));
    let (mut uncovered, mut seen) = (layout.instances().and(!sees_itself(program, read, writes)), Vec::new());
    for level in candidates.chunk_by(|a, b| a.level == b.level) {
        let mut live = Vec::new();
        for pair in level {
            live.extend(has_point(&[&uncovered, &pair.condition], solver)?.then_some(pair));
        }
        if live.is_empty() {
            continue;
        }
        let mut covered = Vec::new();
        for pair in &live {
            let (mut condition, mut is_killed) = (uncovered.clone().and(pair.condition.clone()), false);
            for rival in live.iter().flat_map(|rival| layout.between(pair, rival)) {
                if has_point(&[&condition, &rival], solver)? {
                    let kill =
                        solver.project(&System::from(&rival.and(pair.condition.clone())), &layout.with_source(pair))?;
                    (condition, is_killed) = (condition.and(!kill), true);
                }
            }
            if !is_killed || has_point(&[&condition], solver)? {
                seen.push(Pair { condition, ..(*pair).clone() });
                covered.push(
                    solver.project(&System::from(&pair.condition), &Vec::from_iter((0..layout.source).map(Var::at)))?,
                );
            }
        }
        uncovered = uncovered.and(!Formula::any(covered));
        if !has_point(&[&uncovered], solver)? {
            return Ok(Sources { read, seen, unwritten: None });
        }
    }
    let unwritten = (!seen.is_empty() || has_point(&[&uncovered], solver)?).then_some(uncovered);
    Ok(Sources { read, seen, unwritten })
}

/// Where a read follows a write of its element in its own instance, as in C's `b = (t = a, t)`.
fn sees_itself(program: &Program, read: Site, writes: &[Site]) -> Formula {
    let own = writes.iter().filter(|write| write.statement == read.statement);
    let pairs = own.filter_map(|write| program.reference(*write).zip(program.reference(read)));
    let earlier = pairs.filter(|(write, read)| write.turn < read.turn);
    Formula::any(
        earlier
            .map(|(write, read)| Formula::all(write.subscripts.iter().zip(&read.subscripts).map(|(a, b)| a.equals(b)))),
    )
}

fn has_point(conditions: &[&Formula], solver: &mut Solver) -> Result<bool, Stop> {
    let mut system = System::new();
    conditions.iter().for_each(|condition| system.require((*condition).clone()));
    Ok(solver.solve(&system).decided()?.is_some())
}

fn private(program: &Program, it: &Loop, all: &[Sources]) -> Vec<Private> {
    let is_inside = |site: Site| it.statements.binary_search(&program.whole(site.statement)).is_ok();
    // For each array: whether a read sees its own iteration, whether one sees anything else, and whether a value leaves.
    let mut arrays = BTreeMap::<&str, [bool; 3]>::new();
    for Sources { read, seen, unwritten } in all {
        let [is_used, is_exposed, leaves] =
            arrays.entry(program.reference(*read).map_or("", |it| it.array())).or_default();
        if is_inside(*read) {
            *is_used |= !seen.is_empty();
            *is_exposed |= unwritten.is_some() || seen.iter().any(|pair| pair.level <= it.position);
        } else {
            *leaves |= seen.iter().any(|pair| is_inside(pair.src));
        }
    }
    let arrays = arrays.into_iter().filter(|(_, [is_used, is_exposed, _])| *is_used && !is_exposed);
    let statements = Vec::from_iter(it.statements.iter().copied().filter(|at| program.whole(*at) == *at));
    let entry = |(array, [.., is_read_later]): (&str, [bool; 3])| Private {
        array: array.into(),
        name: it.name.clone(),
        position: it.position,
        statements: statements.clone(),
        is_read_later,
    };
    arrays.map(entry).collect()
}
