//! Direction and distance vectors, and what they say about each loop.
//!
//! In `A[i][j] = A[i - 1][j + 1]` the read depends on the write at distance (1, -1), with direction `+-`.
//! So the loop `i` carries it, `j` is parallel, and the two cannot be tiled together. Directions are
//! found sign by sign, and a prefix with no pair of iterations is not extended.

use crate::certify::Kind;
use crate::check::{Checker, Direction, Facts, Search};
use crate::model::{Loop, Site, loops, padded};
use omega::{Int, Optimum, Solver, Stop, Term};
use std::borrow::BorrowMut;

/// The least and greatest distance in one loop. `None` means that there is no bound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Distance {
    /// The least.
    pub min: Option<Int>,
    /// The greatest.
    pub max: Option<Int>,
}

/// The pairs of instances in which one reference touches an element, and another touches it later.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependence {
    /// The earlier reference.
    pub src: Site,
    /// The later one.
    pub dst: Site,
    /// Which of them write.
    pub kind: Kind,
    /// The loops around both, from the outermost, as positions in [`Dependences::loops`].
    pub loops: Vec<usize>,
    /// Every direction vector that occurs, with `+`, `0` or `-` for each of those loops, in ASCII order.
    pub directions: Vec<String>,
    /// The distances in those loops, as differences of the original order's terms.
    pub distance: Vec<Distance>,
    /// Whether these pairs lie in one iteration of all those loops. Then no order of the loops breaks them.
    pub is_loop_independent: bool,
}

/// All dependences of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependences {
    /// For each ordered pair of references, at most one carried and one loop-independent entry.
    pub list: Vec<Dependence>,
    /// The loops, each before those inside it.
    pub loops: Vec<Loop>,
    /// The longest runs of two or more loops around the same statements that can be tiled or permuted.
    pub bands: Vec<Vec<usize>>,
}

impl Dependences {
    /// The direction vectors of all carried dependences, in ASCII order.
    pub fn directions(&self) -> Vec<&str> {
        let carried = self.list.iter().filter(|dependence| !dependence.is_loop_independent);
        let mut all: Vec<&str> = carried.flat_map(|dependence| &dependence.directions).map(String::as_str).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    fn classify_loops(&mut self) {
        // For each loop, the innermost one that carries a dependence that runs backwards in it.
        let mut reversed_under = vec![None; self.loops.len()];
        self.loops.iter_mut().for_each(|it| it.is_parallel = true);
        for Dependence { loops, directions, .. } in &self.list {
            for signs in directions {
                let Some(carrier) = signs.find('+').map(|depth| loops[depth]) else { continue };
                self.loops[carrier].is_parallel = false;
                for (depth, _) in signs.match_indices('-') {
                    reversed_under[loops[depth]] = reversed_under[loops[depth]].max(Some(carrier));
                }
            }
        }
        for at in 0..self.loops.len() {
            let joins = |inner: &usize| {
                reversed_under[*inner].is_none_or(|carrier| carrier < at)
                    && self.loops[*inner].statements == self.loops[at].statements
            };
            let band: Vec<usize> = (at..self.loops.len()).take_while(joins).collect();
            if band.len() > 1 && self.bands.last().is_none_or(|last| last.last() != band.last()) {
                self.bands.push(band);
            }
        }
    }
}

impl<S: BorrowMut<Solver>> Checker<'_, S> {
    /// The program's dependences, for all values of the parameters.
    ///
    /// ```
    /// use legality::{Access, Nest};
    ///
    /// let at = |access: Access, i, j| access.index([1, 0], i).index([0, 1], j);
    /// let nest = Nest::new([0..=9, 0..=9]).access(at(Access::write("A"), 0, 0)).access(at(Access::read("A"), -1, 1));
    /// let found = nest.program()?.prepare()?.checker().dependences().expect("no limit is set");
    /// assert_eq!(found.directions(), ["+-"]);
    /// assert!(found.loops[1].is_parallel && found.bands.is_empty());
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn dependences(&mut self) -> Result<Dependences, Stop> {
        dependences(self.search())
    }
}

fn dependences(search: Search) -> Result<Dependences, Stop> {
    let program = &search.prepared.program;
    let mut found = Dependences { list: Vec::new(), loops: loops(program), bands: Vec::new() };
    let mut around = vec![Vec::new(); program.statements().len()];
    for (at, it) in found.loops.iter().enumerate() {
        for statement in &it.statements {
            around[*statement].push(at);
        }
    }
    search.ask(|search| {
        let mut facts = Facts::default();
        for (src, dst) in program.conflicts() {
            search.solver.spend(CASE_STEPS + around[src.statement].len())?;
            let shared = around[src.statement].iter().zip(&around[dst.statement]).take_while(|(a, b)| a == b);
            let loops: Vec<usize> = shared.map(|(at, _)| *at).collect();
            let [x, y] = [src, dst].map(|site| &program.statements()[site.statement].order);
            let terms =
                loops.iter().map(|at| found.loops[*at].position).map(|at| (padded(x, at), padded(y, at))).collect();
            let mut vectors =
                Vectors { search, facts: &mut facts, terms, signs: String::new(), directions: Vec::new() };
            found.list.extend(vectors.dependences([src, dst], loops)?);
        }
        Ok(())
    })?;
    found.classify_loops();
    Ok(found)
}

/// The steps that it counts for to set up one pair, or one direction of it.
const CASE_STEPS: usize = 32;

/// The search for one pair of references. The facts are the equalities among what the lowering assumes.
struct Vectors<'v, 'a, 'p> {
    search: &'v mut Search<'a>,
    facts: &'v mut Facts,
    /// The source's and the target's term for each shared loop.
    terms: Vec<(&'p Term, &'p Term)>,
    signs: String,
    directions: Vec<String>,
}

impl Vectors<'_, '_, '_> {
    fn dependences(&mut self, sites: [Site; 2], loops: Vec<usize>) -> Result<Vec<Dependence>, Stop> {
        let (program, [src, dst]) = (&self.search.prepared.program, sites);
        let (a, b) = program.reference(src).zip(program.reference(dst)).ok_or(Stop::Unverified)?;
        self.facts.instances(program, [src.statement, dst.statement]);
        a.subscripts.iter().zip(&b.subscripts).for_each(|(x, y)| self.facts.tie(x, y));
        self.search.lowering.conflict(program, sites);
        let mut distance: Option<Vec<Distance>> = None;
        for _ in 0..loops.len() {
            let before = self.directions.len();
            let (x, y) = self.terms[self.signs.len()];
            let may_advance = self.facts.exact_gap(x, y).is_none_or(|gap| gap > 0);
            self.with_sign('+', |this| {
                if may_advance {
                    this.extend(false)?;
                }
                if this.directions.len() > before {
                    let found = this.distances()?;
                    distance = Some(
                        distance.take().map_or(found.clone(), |known| known.into_iter().zip(found).map(hull).collect()),
                    );
                }
                Ok(())
            })?;
            self.assume('0');
        }
        let entry = |directions, distance, is_loop_independent| Dependence {
            src,
            dst,
            kind: Kind::of(a, b),
            loops: loops.clone(),
            directions,
            distance,
            is_loop_independent,
        };
        let mut entries =
            Vec::from_iter(distance.map(|distance| entry(std::mem::take(&mut self.directions), distance, false)));

        // Past the shared loops, constants order the statements, and turns order the references of one.
        let [x, y] = sites.map(|site| &program.statements()[site.statement].order);
        let constants =
            (0..program.depth()).filter_map(|at| padded(x, at).as_constant().zip(padded(y, at).as_constant()));
        let order = constants.map(|(x, y)| x.cmp(y)).find(|order| order.is_ne());
        let comes_first = order
            .unwrap_or((src.statement, a.turn, src.reference).cmp(&(dst.statement, b.turn, dst.reference)))
            .is_lt();
        if comes_first && self.has_point()? {
            let zero = Distance { min: Some(Int::ZERO), max: Some(Int::ZERO) };
            entries.push(entry(vec![self.signs.clone()], vec![zero; loops.len()], true));
        }
        Ok(entries)
    }

    fn has_point(&mut self) -> Result<bool, Stop> {
        self.search.solver.spend(CASE_STEPS)?;
        Ok(!self.facts.is_contradictory() && self.search.lowering.solve(self.search.solver)?.is_some())
    }

    fn assume(&mut self, sign: char) {
        let (x, y) = self.terms[self.signs.len()];
        self.signs.push(sign);
        if sign == '0' {
            self.facts.tie(x, y);
            self.search.lowering.equal(x, y);
        } else {
            let direction = if sign == '+' { Direction::Forward } else { Direction::Backward };
            self.search.lowering.ordered(x, y, direction);
        }
    }

    fn with_sign(&mut self, sign: char, work: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Result<(), Stop> {
        let mark = self.facts.mark();
        self.search.lowering.push();
        self.assume(sign);
        work(self)?;
        self.signs.pop();
        self.search.lowering.pop();
        self.facts.rewind(mark);
        Ok(())
    }

    /// Lists the directions that start with the signs so far, which may be known to have a point.
    fn extend(&mut self, is_inhabited: bool) -> Result<(), Stop> {
        if !is_inhabited && !self.has_point()? {
            return Ok(());
        }
        let Some(&(x, y)) = self.terms.get(self.signs.len()) else {
            self.directions.push(self.signs.clone());
            return Ok(());
        };
        match self.facts.exact_gap(x, y) {
            Some(gap) => self.with_sign(['-', '0', '+'][(gap.signum() + 1) as usize], |this| this.extend(true)),
            None => "+-0".chars().try_for_each(|sign| self.with_sign(sign, |this| this.extend(false))),
        }
    }

    fn distances(&mut self) -> Result<Vec<Distance>, Stop> {
        let Search { solver, lowering, .. } = self.search;
        let bound = |optimum| match optimum {
            Optimum::Attained(value, _) => Ok(Some(value)),
            Optimum::Unbounded(_) => Ok(None),
            Optimum::Unsat => Err(Stop::Unverified),
            Optimum::Unknown(stop) => Err(stop),
        };
        let distance = |(x, y): &(&Term, &Term)| {
            if let Some(gap) = self.facts.exact_gap(x, y) {
                return Ok(Distance { min: Some(gap.into()), max: Some(gap.into()) });
            }
            let (gap, system) = (lowering.difference(x, y), lowering.whole());
            Ok(Distance { min: bound(solver.minimize(&system, &gap))?, max: bound(solver.maximize(&system, gap))? })
        };
        self.terms.iter().map(distance).collect()
    }
}

/// An open end is `None`, which is the least of all options.
fn hull((a, b): (Distance, Distance)) -> Distance {
    Distance { min: a.min.min(b.min), max: a.max.zip(b.max).map(|(a, b)| a.max(b)) }
}
