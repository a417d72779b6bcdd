//! Dependences as relations between instances.
//!
//! If `S[i]` writes `A[i]` and `T[j]` later reads `A[j - 1]`, the relation is `{ S[i] -> T[i + 1] }`, within the domains. It is a
//! union with one *pair* for each two references and each level, the position at which their original keys first differ.

use crate::certify::Kind;
use crate::check::Checker;
use crate::model::{IslNames, Program, Site, moved_from, padded};
use omega::{Formula, Relation, Solver, Stop, Term, Tuple, Var};
use std::borrow::BorrowMut;

impl<S: BorrowMut<Solver>> Checker<'_, S> {
    /// The memory-based dependences of one kind: from each instance to every later one that touches an element that it does.
    ///
    /// ```
    /// use legality::{Kind, Program, omega::Solver};
    ///
    /// let program = Program::builder(["n"]).statement("S", ["i"]).order(["i"]).writes("A[i]").reads("A[i - n]").build()?;
    /// let flow = program.prepare()?.checker().relation(Kind::Flow)?;
    /// assert!(flow.is_equal(&"[n] -> { S[i] -> S[i + n] : n > 0 }".parse()?, &mut Solver::default())?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn relation(&mut self, kind: Kind) -> Result<Relation, Stop> {
        self.search().ask(|search| {
            let (program, mut pairs) = (&search.prepared.program, Vec::new());
            for (src, dst) in program.conflicts() {
                search.solver.spend(64)?;
                if program.reference(src).zip(program.reference(dst)).is_some_and(|(a, b)| Kind::of(a, b) == kind) {
                    pairs.extend(Layout::new(program, dst).pairs(src));
                }
            }
            Ok(Pair::relation(program, &IslNames::of(program), pairs.iter()))
        })
    }
}

/// Instances of two references that touch one element, the first before the second. The variables are those of a [`Layout`].
#[derive(Clone)]
pub(super) struct Pair {
    pub src: Site,
    pub dst: Site,
    pub level: usize,
    pub condition: Formula,
}

/// The variables for the sources of one reference: the parameters, its own counters, then a source's, then a rival source's.
pub(super) struct Layout<'a> {
    program: &'a Program,
    sink: Site,
    /// The first variable of the source.
    pub source: usize,
}

impl<'a> Layout<'a> {
    pub fn new(program: &'a Program, sink: Site) -> Layout<'a> {
        Layout { program, sink, source: program.params().len() + program.statements()[sink.statement].iters().len() }
    }

    pub fn instances(&self) -> Formula {
        self.program.assumption().clone().and(self.program.statements()[self.sink.statement].domain().clone())
    }

    pub fn with_source(&self, pair: &Pair) -> Vec<Var> {
        (0..self.source + counters(self.program, pair.src)).map(Var::at).collect()
    }

    /// The pairs with this source, by level. The sink's own domain is left out.
    pub fn pairs(&self, src: Site) -> Vec<Pair> {
        let (program, params, own) = (self.program, self.program.params().len(), counters(self.program, src));
        let [from, to] = [src, self.sink].map(|site| program.reference(site).map_or(&[][..], |it| it.subscripts()));
        // The further counters of a part are its element.
        let place = |var: Var| match var.index().checked_sub(params) {
            None => var.into(),
            Some(at) if at < own => Var::at(self.source + at).into(),
            Some(at) => padded(to, at - own).clone(),
        };
        let same = from.iter().zip(to).map(|(from, to)| from.substitute(place).equals(to));
        let both = Formula::all(same).and(program.statements()[src.statement].domain().substitute(place));
        let levels = self.before([(src, self.source), (self.sink, params)]).into_iter();
        let pair =
            |(level, order): (usize, Formula)| Pair { src, dst: self.sink, level, condition: both.clone().and(order) };
        levels.map(pair).filter(|pair| pair.condition != false.into()).collect()
    }

    /// The ways in which an instance of the rival, of the same level, comes after the pair's source.
    pub fn between(&self, pair: &Pair, rival: &Pair) -> Vec<Formula> {
        let skip = counters(self.program, pair.src);
        let place = moved_from(self.source, skip);
        let (condition, ends) =
            (rival.condition.substitute(place), [(pair.src, self.source), (rival.src, self.source + skip)]);
        let levels = self.before(ends).into_iter().filter(|(level, _)| *level >= pair.level);
        levels.map(|(_, order)| condition.clone().and(order)).collect()
    }

    /// For each level, the condition that the first instance comes before the second there. Each has its first variable.
    fn before(&self, ends: [(Site, usize); 2]) -> Vec<(usize, Formula)> {
        let (program, params, depth) = (self.program, self.program.params().len(), self.program.depth());
        let wholes = ends.map(|(site, _)| program.whole(site.statement));
        let term = |side: usize, position: usize| {
            let place =
                |var: Var| Term::from(var.index().checked_sub(params).map_or(var, |at| Var::at(ends[side].1 + at)));
            padded(program.statements()[wholes[side]].order(), position).substitute(place)
        };
        let (mut levels, mut tied) = (Vec::new(), Formula::from(true));
        for position in 0..depth {
            let [first, second] = [0, 1].map(|side| term(side, position));
            levels.push((position, tied.clone().and(first.less_than(&second))));
            tied = tied.and(first.equals(second));
            if tied == false.into() {
                break;
            }
        }
        levels.push((depth, tied.and((wholes[0] < wholes[1]).into())));
        levels.retain(|(_, order)| *order != false.into());
        levels
    }

    /// From the instances that meet each condition to the element that the reference touches.
    pub fn elements<'f>(
        program: &Program,
        names: &IslNames,
        reads: impl Iterator<Item = (Site, &'f Formula)>,
    ) -> Relation {
        let parts = reads.filter_map(|(site, condition)| {
            let (reference, end) = (program.reference(site)?, program.params().len() + counters(program, site));
            let (rank, (instance, counters)) = (reference.subscripts().len(), tuple(program, names, site));
            let place = moved_from(end, rank);
            let same = (end..).zip(reference.subscripts()).map(|(at, term)| Var::at(at).equals(term.substitute(place)));
            let dimensions = counters.iter().cloned().chain((0..rank).map(|at| format!("e{at}"))).collect();
            Some(([instance, names.array(reference)], dimensions, Formula::all(same).and(condition.substitute(place))))
        });
        Relation::from_maps(&names.params, parts)
    }
}

impl Pair {
    pub fn relation<'a>(program: &Program, names: &IslNames, pairs: impl Iterator<Item = &'a Pair>) -> Relation {
        let parts = pairs.map(|pair| {
            let (layout, params, skip) =
                (Layout::new(program, pair.dst), program.params().len(), counters(program, pair.src));
            let place = |var: Var| match var.index() {
                at if at < params => var.into(),
                at if at < layout.source => Var::at(at + skip).into(),
                at => Var::at(at - layout.source + params).into(),
            };
            let condition = layout.instances().and(pair.condition.clone()).substitute(place);
            let [from, to] = [pair.src, pair.dst].map(|site| tuple(program, names, site));
            ([from.0, to.0], [from.1, to.1].concat(), condition)
        });
        Relation::from_maps(&names.params, parts)
    }
}

/// The number of counters of the whole statement.
fn counters(program: &Program, site: Site) -> usize {
    program.statements()[program.whole(site.statement)].iters().len()
}

fn tuple<'a>(program: &Program, names: &'a IslNames, site: Site) -> (Tuple, &'a [String]) {
    let whole = program.whole(site.statement);
    (Tuple::new(&names.statements[whole], names.counters[whole].len()), &names.counters[whole])
}
