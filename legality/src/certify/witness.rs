//! Witnesses, and their check by plain evaluation. Nothing here uses the solver or the lowering.
//!
//! Iterations (0, 5) and (1, 0) of `A[5i + j] = …` both write `A[5]`, and (0, 5) runs first. Under 2 × 2
//! tiles their keys are (0, 2, 0, 1) and (0, 0, 1, 0), so (1, 0) would run first. That is a witness.

use super::breach::{Breach, breach};
use super::rejection::Rejection;
use crate::model::{AffineSchedule, Candidate, Program, Reference, Site, padded, resolve};
use omega::{Int, Term};
use std::{cmp::Ordering, fmt, ops::Range};

/// What a dependence protects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A write, then a read.
    Flow,
    /// A read, then a write.
    Anti,
    /// Two writes.
    Output,
}

impl Kind {
    pub(crate) fn of(src: &Reference, dst: &Reference) -> Kind {
        match (src.is_write, dst.is_write) {
            (true, true) => Kind::Output,
            (true, false) => Kind::Flow,
            (false, _) => Kind::Anti,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["flow", "anti", "output"][*self as usize])
    }
}

/// One access by one instance of a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    /// The statement and its reference.
    pub site: Site,
    /// The values of the statement's counters.
    pub iter: Vec<Int>,
}

/// Two instances that depend on each other, and that a schedule does not keep in order.
/// Every witness has passed [`Program::confirm`]. It prints as a few plain lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Witness {
    /// The access that the program makes first.
    pub src: Instance,
    /// The access that must come after it.
    pub dst: Instance,
    /// The values of the parameters.
    pub params: Vec<Int>,
    /// The subscripts of the element that both touch.
    pub element: Vec<Int>,
    /// Which of them write.
    pub kind: Kind,
    /// What the schedule does to them.
    pub breach: Breach,
    /// The new keys of `src` and `dst`.
    pub keys: [Vec<Int>; 2],
    program: Program,
    /// The positions of the keys that the schedule gave.
    time: Range<usize>,
}

impl Witness {
    /// The program that it speaks of.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The array's name.
    pub fn array(&self) -> &str {
        self.program.reference(self.src.site).map_or("", Reference::array)
    }

    /// The statement and the counters of `src` and of `dst`. For a [part](Program::whole) they are those of the whole.
    pub fn instances(&self) -> [(&str, &[Int]); 2] {
        [&self.src, &self.dst].map(|it| match self.program.statements().get(self.program.whole(it.site.statement)) {
            Some(whole) => (whole.name(), it.iter.get(..whole.iters().len()).unwrap_or(&it.iter)),
            None => ("", &it.iter[..]),
        })
    }

    /// The keys as the schedule gave them. Those of an isl schedule have further positions, which leave equal times unordered.
    pub fn times(&self) -> [&[Int]; 2] {
        self.keys.each_ref().map(|key| key.get(self.time.clone()).unwrap_or(key))
    }

    /// The breach, with the positions of the [times](Self::times).
    pub(crate) fn breach_of_times(&self) -> Breach {
        match self.breach {
            Breach::Reversed(at) | Breach::Parallel(at) if (self.time.end..self.keys[0].len()).contains(&at) => {
                Breach::Tied
            }
            Breach::Reversed(at) => Breach::Reversed(at.saturating_sub(self.time.start)),
            Breach::Parallel(at) => Breach::Parallel(at.saturating_sub(self.time.start)),
            Breach::Tied => Breach::Tied,
        }
    }

    /// The position at which the original keys first differ.
    pub(crate) fn level(&self) -> usize {
        let [x, y] = [&self.src, &self.dst].map(|it| {
            let order = self.program.statements()[it.site.statement].order();
            values(order, &[&self.params[..], &it.iter].concat(), self.program.depth())
        });
        x.iter().flatten().zip(y.iter().flatten()).take_while(|(a, b)| a == b).count()
    }

    /// The counters of `dst` minus those of `src`, as far as both have any.
    pub fn distance(&self) -> Vec<Int> {
        self.dst.iter.iter().zip(&self.src.iter).map(|(later, earlier)| later - earlier).collect()
    }

    /// The signs of the distance, as in `+-0`.
    pub fn direction(&self) -> String {
        self.distance().iter().map(|step| ['-', '0', '+'][(step.signum() + 1) as usize]).collect()
    }
}

/// A user's name or text, which must not start a line of its own.
struct OneLine<'a>(&'a str);

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.replace('\n', "\\n"))
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element: String = self.element.iter().map(|subscript| format!("[{subscript}]")).collect();
        write!(
            f,
            "the schedule breaks {} {} dependence on {}{element}",
            if self.kind == Kind::Flow { "a" } else { "an" },
            self.kind,
            OneLine(self.array())
        )?;
        for (at, (name, value)) in self.program.params().iter().zip(&self.params).enumerate() {
            write!(f, "{} {name} = {value}", if at == 0 { " when" } else { "," })?;
        }
        for (side, (when, instance)) in [("first", &self.src), ("then ", &self.dst)].into_iter().enumerate() {
            let ((name, counters), key) = (self.instances()[side], self.times()[side]);
            let verb =
                if self.program.reference(instance.site).is_some_and(Reference::is_write) { "writes" } else { "reads" };
            write!(
                f,
                "\n  {when} {}{} {verb} {}; its new key is {}",
                OneLine(name),
                Tuple(counters),
                OneLine(&self.program.text(instance.site)),
                Tuple(key)
            )?;
        }
        match self.breach_of_times() {
            Breach::Reversed(position) if position < self.times()[0].len() => {
                write!(f, "\n  the second key is smaller, so they swap")
            }
            Breach::Reversed(_) => {
                write!(f, "\n  the keys are equal and the second statement is listed first, so they swap")
            }
            Breach::Parallel(position) => {
                write!(f, "\n  the keys first differ at position {position}, which runs in parallel")
            }
            Breach::Tied => write!(f, "\n  the keys are equal, so nothing orders them"),
        }
    }
}

impl Program {
    /// Checks by plain evaluation that a schedule breaks the dependence of `dst` on `src`.
    pub fn confirm(
        &self,
        schedule: &impl Candidate,
        params: &[Int],
        src: Instance,
        dst: Instance,
    ) -> Result<Witness, Rejection> {
        self.witness(&*resolve(schedule, self)?, params, src, dst).map_err(Rejection::Witness)
    }

    pub(crate) fn witness(
        &self,
        schedule: &AffineSchedule,
        params: &[Int],
        src: Instance,
        dst: Instance,
    ) -> Result<Witness, &'static str> {
        self.reference(src.site).zip(self.reference(dst.site)).ok_or("the program has no such access")?;
        require(params.len() == self.params().len(), "it needs one value for each parameter")?;
        self.conflict([src.site, dst.site], [src, dst].map(|it| [params, &it.iter].concat()))?.witness(self, schedule)
    }

    /// Checks that the second instance depends on the first. Each point is the parameters, then the counters.
    pub(crate) fn conflict(&self, sites: [Site; 2], points: [Vec<Int>; 2]) -> Result<Conflict, &'static str> {
        let (a, b) = self.reference(sites[0]).zip(self.reference(sites[1])).ok_or("the program has no such access")?;
        let ([s, t], [x, y]) = (sites.map(|site| &self.statements()[site.statement]), &points);
        let params = self.params().len();
        require(
            x.len() == params + s.iters.len() && y.len() == params + t.iters.len(),
            "it needs one value for each counter",
        )?;
        require(x[..params] == y[..params], "the two have different parameters")?;
        require(self.assumption().evaluate(&x[..params]) == Some(true), "its parameters break the assumption")?;
        require(
            s.domain.evaluate(x) == Some(true) && t.domain.evaluate(y) == Some(true),
            "an iteration lies outside its loops",
        )?;
        require(a.conflicts_with(b), "the accesses name different arrays, or only read")?;
        let element = values(&a.subscripts, x, 0)?;
        require(element == values(&b.subscripts, y, 0)?, "the accesses touch different elements")?;
        let order = first_difference([&s.order, &t.order], &points, s.order.len().max(t.order.len()))?;
        let order = order.map_or(sites[0].statement.cmp(&sites[1].statement), |(_, order)| order);
        require(order.is_lt(), "the source does not come first in the program")?;
        Ok(Conflict { sites, kind: Kind::of(a, b), points, element })
    }
}

/// Two instances that have passed [`Program::conflict`]. That holds under every schedule.
#[derive(Debug)]
pub(crate) struct Conflict {
    pub sites: [Site; 2],
    kind: Kind,
    points: [Vec<Int>; 2],
    element: Vec<Int>,
}

impl Conflict {
    /// What a schedule with keys of this length does to the two, if it does not keep their order.
    #[inline]
    pub fn breach(&self, schedule: &AffineSchedule, depth: usize) -> Option<Breach> {
        let places = self.sites.map(|site| site.statement);
        let difference = first_difference(places.map(|place| schedule.key(place)), &self.points, depth).ok()?;
        Breach::at(schedule, places, difference, depth)
    }

    pub fn witness(&self, program: &Program, schedule: &AffineSchedule) -> Result<Witness, &'static str> {
        let (places, depth, params) = (self.sites.map(|site| site.statement), schedule.depth(), program.params().len());
        let key = |side: usize| values(schedule.key(places[side]), &self.points[side], depth);
        let instance = |side: usize| Instance { site: self.sites[side], iter: self.points[side][params..].to_vec() };
        let keys = [key(0)?, key(1)?];
        Ok(Witness {
            breach: breach(schedule, places, [&keys[0], &keys[1]]).ok_or("the schedule keeps the two in order")?,
            src: instance(0),
            dst: instance(1),
            params: self.points[0][..params].to_vec(),
            element: self.element.clone(),
            kind: self.kind,
            keys,
            program: program.clone(),
            time: schedule.time.clone().unwrap_or(0..depth),
        })
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The first position at which two keys have different values, and their order there.
#[inline]
fn first_difference(
    keys: [&[Term]; 2],
    points: &[Vec<Int>; 2],
    depth: usize,
) -> Result<Option<(usize, Ordering)>, &'static str> {
    for position in 0..depth {
        let value = |side: usize| padded(keys[side], position).evaluate(&points[side]).ok_or("a term has no value");
        if let order @ (Ordering::Less | Ordering::Greater) = value(0)?.cmp(&value(1)?) {
            return Ok(Some((position, order)));
        }
    }
    Ok(None)
}

/// The terms' values at a point, padded with zeros to at least `length`.
pub(crate) fn values(terms: &[Term], point: &[Int], length: usize) -> Result<Vec<Int>, &'static str> {
    let mut values = Vec::with_capacity(length.max(terms.len()));
    for term in terms {
        values.push(term.evaluate(point).ok_or("a term has no value")?);
    }
    values.resize(length.max(terms.len()), Int::ZERO);
    Ok(values)
}

/// Prints as `(1, 2)`.
pub(crate) struct Tuple<'a>(pub &'a [Int]);

impl fmt::Display for Tuple<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", self.0.iter().map(Int::to_string).collect::<Vec<_>>().join(", "))
    }
}
