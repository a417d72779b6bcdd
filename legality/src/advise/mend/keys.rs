//! The moves on keys.
//!
//! A move changes a *group* of statements: one of the witness's two, or all that share some loops with it. It acts on a counter,
//! wherever that appears, so that `i` → `i + t` skews the tiles `floor(i / 8)` too. Or it acts on a position: moving one is an
//! interchange, adding one to another makes a wavefront, and a new constant one distributes the loops after it.

use super::merit::is_tile;
use super::{Focus, Form};
use crate::advise::Repair;
use crate::model::{AffineSchedule, Error, Program, padded};
use omega::{Term, Var};

/// The keys of the whole statements, all of one length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Keys(Vec<Vec<Cell>>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Cell {
    term: Term,
    is_parallel: bool,
}

impl Cell {
    /// Whether no two constants tell them apart.
    fn may_equal(&self, other: &Cell) -> bool {
        self.term.as_constant().zip(other.term.as_constant()).is_none_or(|(a, b)| a == b)
    }
}

impl Keys {
    pub fn new(keys: &[Vec<Term>], parallel: &[Vec<usize>]) -> Keys {
        let depth = keys.iter().map(Vec::len).max().unwrap_or(0);
        let cell = |at: usize, position: usize| Cell {
            term: padded(&keys[at], position).clone(),
            is_parallel: parallel.get(at).is_some_and(|list| list.contains(&position)),
        };
        Keys((0..keys.len()).map(|at| (0..depth).map(|position| cell(at, position)).collect()).collect())
    }

    pub fn depth(&self) -> usize {
        self.0.first().map_or(0, Vec::len)
    }

    #[cfg(feature = "isl")]
    pub fn terms(&self) -> Vec<Vec<Term>> {
        self.0.iter().map(|key| key.iter().map(|cell| cell.term.clone()).collect()).collect()
    }

    pub fn is_parallel(&self, statement: usize, position: usize) -> bool {
        self.0[statement][position].is_parallel
    }

    pub fn parallel(&self, statement: usize) -> impl Iterator<Item = usize> {
        (0..self.depth()).filter(move |position| self.is_parallel(statement, *position))
    }

    /// Fails unless the statements that share a loop agree on its being parallel.
    pub fn require_whole_parallel_loops(&self) -> Result<(), Error> {
        let is_mixed =
            |position: &usize| self.0.windows(2).any(|it| it[0][*position].is_parallel != it[1][*position].is_parallel);
        let len = (0..self.depth()).rfind(is_mixed).map_or(0, |last| last + 1);
        let disagree = |own: &[Cell], other: &[Cell]| {
            let mut shared = own.iter().zip(other).take(len).take_while(|(a, b)| a.may_equal(b));
            shared.any(|(a, b)| a.is_parallel && !b.is_parallel && a.term.as_constant().is_none())
        };
        if len > 0 && self.0.iter().any(|own| self.0.iter().any(|other| disagree(own, other))) {
            return Err(Error::invalid("Schedule", "a loop is parallel for only some statements"));
        }
        Ok(())
    }

    pub fn schedule(&self, program: &Program) -> AffineSchedule {
        let trimmed = |key: &Vec<Cell>| {
            let len = key.iter().rposition(|cell| *cell != Cell::default()).map_or(0, |last| last + 1);
            key[..len].iter().map(|cell| cell.term.clone()).collect()
        };
        let mut schedule = AffineSchedule::of(program, self.0.iter().map(trimmed));
        if self.0.iter().flatten().any(|cell| cell.is_parallel) {
            schedule.parallel = (0..self.0.len()).map(|at| self.parallel(at).collect()).collect();
        }
        schedule
    }

    /// The statements that no constant among the first positions tells from this one.
    fn family(&self, statement: usize, len: usize) -> Vec<usize> {
        let agree = |(a, b): (&Cell, &Cell)| a.may_equal(b);
        (0..self.0.len()).filter(|at| self.0[*at].iter().zip(&self.0[statement]).take(len).all(agree)).collect()
    }

    fn groups(&self, Focus { src, dst, position, .. }: &Focus) -> Vec<Vec<usize>> {
        let family = self.family(*src, *position);
        let beyond = |own: usize, other: usize| {
            family.iter().copied().filter(|at| (*at >= own) == (own > other) || *at == own).collect()
        };
        let nests = (0..=self.depth()).flat_map(|len| [self.family(*dst, len), self.family(*src, len)]);
        let mut groups = Vec::new();
        for group in
            [family.clone(), beyond(*dst, *src), beyond(*src, *dst), vec![*dst], vec![*src]].into_iter().chain(nests)
        {
            groups.extend((!groups.contains(&group) && !group.is_empty()).then_some(group));
        }
        groups
    }

    fn with(&self, group: &[usize], change: impl Fn(usize, &mut Vec<Cell>)) -> Keys {
        let mut keys = self.clone();
        group.iter().for_each(|at| change(*at, &mut keys.0[*at]));
        keys
    }

    /// With a new position, which is 0 outside the group.
    fn with_position(&self, group: &[usize], position: usize, term: impl Fn(usize) -> Term) -> Keys {
        let mut keys = self.clone();
        for (at, key) in keys.0.iter_mut().enumerate() {
            key.insert(
                position,
                Cell { term: if group.contains(&at) { term(at) } else { Term::ZERO }, is_parallel: false },
            );
        }
        keys
    }
}

/// The moves for one group.
struct Moves<'a> {
    keys: &'a Keys,
    program: &'a Program,
    focus: &'a Focus,
    group: &'a [usize],
    /// The statement of the witness that is in the group. Its counters name those of the others.
    leader: usize,
}

impl<'a> Moves<'a> {
    /// The names of the leader's counters at these positions.
    fn counters(&self, positions: impl Iterator<Item = usize>) -> Vec<&'a str> {
        let (names, mut found) = (self.program.names(self.leader), Vec::new());
        for var in positions.filter_map(|at| self.keys.0[self.leader].get(at)).flat_map(|cell| cell.term.variables()) {
            let name = names[var.index()];
            found.extend((var.index() >= self.program.params().len() && !found.contains(&name)).then_some(name));
        }
        found
    }

    /// Puts two terms for two counters, in each statement that has both.
    fn on_counters(&self, names: [&str; 2], change: impl Fn(Var, Var) -> [Term; 2]) -> Keys {
        self.keys.with(self.group, |at, key| {
            let place = |name| self.program.statements()[at].iters().iter().position(|own| own == name);
            let [Some(x), Some(y)] = names.map(|name| place(name).map(|at| Var::at(self.program.params().len() + at)))
            else {
                return;
            };
            let [new_x, new_y] = change(x, y);
            let value = |var: Var| {
                if var == x {
                    new_x.clone()
                } else if var == y {
                    new_y.clone()
                } else {
                    var.into()
                }
            };
            key.iter_mut().for_each(|cell| cell.term = cell.term.substitute(value));
        })
    }

    fn on_position(&self, position: usize, term: impl Fn(&[Cell]) -> Term) -> Keys {
        self.keys.with(self.group, |_, key| key[position].term = term(key))
    }

    fn is_loop(&self, position: usize) -> bool {
        self.group.iter().any(|at| self.keys.0[*at][position].term.as_constant().is_none())
    }

    /// 1 if the group must run later, -1 if earlier, and 0 if it holds both of the witness's statements.
    fn side(&self) -> i64 {
        i64::from(self.group.contains(&self.focus.dst)) - i64::from(self.group.contains(&self.focus.src))
    }

    fn outer(&self) -> std::ops::Range<usize> {
        0..self.keys.depth().min(self.focus.position + 1)
    }

    fn shifts(&self, found: &mut Vec<Keys>) {
        for amount in self.focus.amounts.iter().map(|amount| amount * self.side()).filter(|amount| *amount != 0) {
            for name in self.counters(self.outer()) {
                found.extend([amount, -amount].map(|by| self.on_counters([name; 2], |x, _| [x + by, x + by])));
            }
            found.extend(self.outer().rev().map(|at| self.on_position(at, |key| &key[at].term + amount)));
        }
    }

    fn distributions(&self, found: &mut Vec<Keys>) {
        for position in (0..=self.focus.position.min(self.keys.depth())).rev() {
            let place = |at: usize| if self.side() == 0 { at.into() } else { self.side().into() };
            found.extend(
                (self.focus.src != self.focus.dst).then(|| self.keys.with_position(self.group, position, place)),
            );
        }
    }

    fn skews(&self, found: &mut Vec<Keys>) {
        let others = self.program.statements()[self.leader].iters();
        for (factor, name) in [1, -1, 2]
            .into_iter()
            .flat_map(|it| self.counters(self.outer().rev()).into_iter().map(move |name| (it, name)))
        {
            let by = others.iter().filter(|by| *by != name);
            found.extend(by.map(|by| self.on_counters([name, by], |x, y| [x + y * factor, y.into()])));
        }
        let is_tile = |position: usize| is_tile(&self.keys.0[self.leader][position].term);
        for outer in self.outer().filter(|at| self.is_loop(*at)) {
            let inner = (outer + 1..self.keys.depth()).filter(|at| self.is_loop(*at) && is_tile(*at) == is_tile(outer));
            found.extend(inner.map(|inner| self.on_position(outer, |key| &key[outer].term + &key[inner].term)));
        }
    }

    fn interchanges(&self, found: &mut Vec<Keys>) {
        let (position, depth) = (self.focus.position, self.keys.depth());
        for inner in position + 1..depth {
            found.push(self.keys.with(self.group, |_, key| key[position..=inner].rotate_right(1)));
            found.push(self.keys.with(self.group, |_, key| key[position..=inner].rotate_left(1)));
            found.push(self.keys.with(self.group, |_, key| key.swap(position, inner)));
        }
        for name in self.counters(self.outer().rev()) {
            let others = self.program.statements()[self.leader].iters().iter().filter(|other| *other != name);
            found.extend(others.map(|other| self.on_counters([name, other], |x, y| [y.into(), x.into()])));
        }
        // The loop that orders the two in the program may be in no position of its own.
        let carrier = |at: usize| padded(self.program.statements()[at].order(), self.focus.level).clone();
        found.extend((self.side() == 0).then(|| self.keys.with_position(self.group, position.min(depth), carrier)));
    }

    fn reversals(&self, found: &mut Vec<Keys>) {
        let names = self.counters((0..self.keys.depth()).cycle().skip(self.focus.position).take(self.keys.depth()));
        found.extend(names.into_iter().map(|name| self.on_counters([name; 2], |x, _| [-x, -x])));
        found.extend(self.outer().last().map(|at| self.on_position(at, |key| -&key[at].term)));
    }
}

impl Form for Keys {
    fn neighbours(&self, focus: &Focus, program: &Program) -> impl Iterator<Item = Keys> {
        const KINDS: usize = 5;
        let groups = self.groups(focus);
        (0..KINDS * groups.len()).flat_map(move |at| {
            let (kind, group, mut found) = (at / groups.len(), &groups[at % groups.len()], Vec::new());
            let leader = if group.contains(&focus.dst) { focus.dst } else { focus.src };
            let kinds: [_; KINDS] =
                [Moves::shifts, Moves::skews, Moves::distributions, Moves::interchanges, Moves::reversals];
            kinds[kind](&Moves { keys: self, program, focus, group, leader }, &mut found);
            found
        })
    }

    fn repaired(&self, Repair { schedule, .. }: Repair) -> Keys {
        let start = schedule.time.as_ref().map_or(0, |time| time.start);
        self.with(&Vec::from_iter(0..self.0.len()), |at, key| {
            (start..).zip(key).for_each(|(position, cell)| cell.term = padded(schedule.key(at), position).clone());
        })
    }
}
