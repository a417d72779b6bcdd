//! Random programs and schedules, aimed at the screen.
//!
//! The screen reasons about terms of the same shape on both sides, and a wrong bound shows only where a
//! schedule is barely illegal. So keys and subscripts come from one template for all statements, with small
//! offsets, and a schedule is the original order after a few edits.

use super::dice::Dice;
use super::expr::{Cond, Expr};
use legality::{AffineSchedule, Program, Reference};
use std::fmt::Write;
use std::ops::RangeInclusive;

/// No domain leaves this range in any counter.
pub const WINDOW: RangeInclusive<i64> = -2..=4;

/// The variables of a template: the parameter, the counters, and two constants that each use fills in.
const N: Expr = Expr::Var(0);
const PLACE: Expr = Expr::Var(8);
const OFFSET: Expr = Expr::Var(9);

pub struct Touch {
    pub array: &'static str,
    pub is_write: bool,
    pub subscripts: Vec<Expr>,
}

pub struct Body {
    pub depth: usize,
    pub domain: Cond,
    pub order: Vec<Expr>,
    pub touches: Vec<Touch>,
}

pub struct Sketch {
    pub sizes: RangeInclusive<i64>,
    pub bodies: Vec<Body>,
    depth: usize,
    order: Vec<Expr>,
}

/// For each statement, its key and its parallel positions.
pub struct Plan {
    pub keys: Vec<Vec<Expr>>,
    pub parallel: Vec<Vec<usize>>,
}

/// A template for a statement of this depth, in which deeper counters are 0. Now and then a part differs.
fn fill(dice: &mut Dice, template: &Expr, depth: usize, place: i64, offset: i64) -> Expr {
    let is_odd = dice.one_in(12);
    let mut fill = |part: &Expr| fill(dice, part, depth, place, offset);
    match template {
        _ if *template == PLACE => Expr::Const(place),
        _ if *template == OFFSET => Expr::Const(offset),
        Expr::Var(at) if *at > depth => Expr::Const(0),
        Expr::Sum(parts) => {
            let twist = |part: &Expr| if is_odd && matches!(part, Expr::Floor(..) | Expr::Mod(..)) { -1 } else { 1 };
            Expr::Sum(parts.iter().map(|(factor, part)| (factor * twist(part), fill(part))).collect())
        }
        Expr::Floor(part, by) => Expr::Floor(fill(part).into(), by + i64::from(is_odd)),
        Expr::Mod(part, by) => Expr::Mod(fill(part).into(), by + i64::from(is_odd)),
        Expr::Ceil(part, by) => Expr::Ceil(fill(part).into(), *by),
        Expr::Min(parts) | Expr::Max(parts) => {
            let parts = parts.each_ref().map(fill).into();
            if matches!(template, Expr::Min(_)) != is_odd { Expr::Min(parts) } else { Expr::Max(parts) }
        }
        other => other.clone(),
    }
}

fn counter(dice: &mut Dice, depth: usize) -> Expr {
    Expr::Var(1 + dice.below(depth))
}

/// A term made from another, and often monotonic in it.
fn distort(dice: &mut Dice, term: Expr, depth: usize) -> Expr {
    let (size, factor) = (dice.int(2..=4), dice.pick(&[1, 1, 2, -1, -2]));
    let other = if dice.one_in(4) { dice.pick(&[N, Expr::Const(1)]) } else { counter(dice, depth) };
    match dice.below(13) {
        0 | 1 => term.plus(factor, other),
        2 => term.plus(1, OFFSET),
        3 => Expr::Sum(vec![(factor, term)]),
        4 => Expr::Floor(term.into(), size),
        5 => Expr::Ceil(term.into(), size),
        6 => Expr::Mod(term.into(), size),
        7 => Expr::Min([term, other].into()),
        8 => Expr::Max([term, other].into()),
        9 => Expr::Floor(term.into(), size).plus(factor, Expr::Floor(other.into(), dice.int(2..=3))),
        10 => term.clone().plus(factor * dice.int(1..=2), Expr::Floor(term.into(), size)),
        11 => term.plus(factor, Expr::Mod(other.into(), size)),
        // Near the ends of the screen's 16-bit lanes.
        _ => Expr::Sum(vec![(dice.pick(&[181, 16_384, 32_767, -32_768]), term), (factor, other)]),
    }
}

fn domain(dice: &mut Dice, depth: usize) -> Cond {
    let mut parts = Vec::new();
    for k in 1..=depth {
        let (own, outer) = (Expr::Var(k), Expr::Var(k - 1));
        let first = if k > 1 && dice.one_in(5) { outer.clone() } else { Expr::Const(dice.pick(&[0, 0, -1, -2])) };
        let last = dice.pick(&[N, N, Expr::Const(2), Expr::Const(if depth < 3 { 4 } else { 1 }), outer]);
        parts.push(Cond::Compare(first, "<=", own.clone()));
        parts.push(Cond::Compare(own, dice.pick(&["<=", "<=", "<"]), last));
    }
    if dice.one_in(3) {
        let nesting = dice.below(3);
        parts.push(Cond::random(dice, depth + 1, nesting, true));
    }
    Cond::All(parts)
}

impl Sketch {
    pub fn random(dice: &mut Dice) -> Sketch {
        let depth = dice.pick(&[1, 1, 2, 2, 2, 3]);
        let mut order = Vec::new();
        for k in 1..=depth {
            order.extend(dice.one_in(4).then_some(PLACE));
            let own = Expr::Var(k);
            match dice.below(18) {
                0..=9 => order.push(own),
                10 => order.push(N.plus(-1, own)),
                11 => order.push(own.plus(1, Expr::Var(k - 1)).plus(1, PLACE)),
                12 => order.extend([Expr::Mod(own.clone().into(), 2), own]),
                13 | 14 => order.extend([distort(dice, own.clone(), depth), own]),
                _ => {
                    let tile = (dice.pick(&[1, 1, -1]), Expr::Floor(own.clone().into(), 2));
                    order.extend([Expr::Sum(vec![tile, (dice.int(0..=1), PLACE)]), own]);
                }
            }
        }
        order.extend(dice.one_in(2).then_some(PLACE));
        let subscript = |dice: &mut Dice, k: usize| {
            let plain = Expr::Var(1 + k % depth).plus(1, OFFSET);
            if dice.one_in(3) { distort(dice, plain, depth) } else { plain }
        };
        let arrays = ["A", "B"].map(|name| {
            let (rank, first) = (dice.pick(&[depth, depth, depth, depth - 1, 1]), dice.below(depth));
            (name, (first..first + rank).map(|k| subscript(dice, k)).collect::<Vec<_>>())
        });
        let bodies = dice.list(1..=3, |dice| {
            let (own, place) = (depth - usize::from(dice.one_in(6)), dice.int(0..=2));
            let touches = dice.list(1..=3, |dice| {
                let (array, usual) = &arrays[usize::from(dice.one_in(4))];
                let subscripts = usual.iter().map(|usual| {
                    let (k, offset) = (dice.below(depth), dice.pick(&[0, 0, 0, -1, 1, -2]));
                    let template = if dice.one_in(8) { subscript(dice, k) } else { usual.clone() };
                    fill(dice, &template, own, place, offset)
                });
                Touch { array, subscripts: subscripts.collect(), is_write: dice.one_in(2) }
            });
            let order = order.iter().map(|term| fill(dice, term, own, place, 0)).collect();
            Body { depth: own, domain: domain(dice, own), order, touches }
        });
        Sketch { sizes: dice.pick(&[1..=4, 3..=4, 3..=3, -1..=2]), bodies, depth, order }
    }

    pub fn plan(&self, dice: &mut Dice) -> Plan {
        let mut key = self.order.clone();
        for _ in 0..dice.int(0..=3) {
            let (at, other, size) = (dice.below(key.len()), dice.below(key.len()), dice.int(2..=4));
            let term = key[at].clone();
            match dice.below(9) {
                0 | 1 => key[at] = distort(dice, term, self.depth),
                2 => key.insert(other.min(at), distort(dice, term, self.depth)),
                3 => key.insert(other.min(at), Expr::Floor(term.into(), size)),
                4 | 5 => {
                    let term = if dice.one_in(3) { distort(dice, term, self.depth) } else { term };
                    let mut parts = [Expr::Floor(term.clone().into(), size), Expr::Mod(term.into(), size)];
                    parts.rotate_left(usize::from(dice.one_in(4)));
                    key[at] = parts[1].clone();
                    key.insert(other.min(at), parts[0].clone());
                }
                6 => key[at] = term.plus(1, key[other].clone()),
                7 if key.len() > 1 => _ = key.remove(at),
                _ => key.swap(at, other),
            }
        }
        let keeps_places = !dice.one_in(4);
        let mut keys: Vec<Vec<Expr>> = Vec::new();
        for body in &self.bodies {
            let old = self.order.iter().position(|term| *term == PLACE).map(|at| body.order[at].value(&[]));
            let (place, offset) = (old.filter(|_| keeps_places).unwrap_or(dice.int(0..=2)), dice.int(-1..=1));
            let length = key.len() - usize::from(key.len() > 1 && dice.one_in(12));
            keys.push(key[..length].iter().map(|term| fill(dice, term, body.depth, place, offset)).collect());
        }
        let longest = keys.iter().map(Vec::len).max().unwrap_or(0);
        let marked = if dice.one_in(3) { dice.list(1..=2, |dice| dice.below(longest)) } else { Vec::new() };
        let parallel = keys.iter().map(|_| marked.iter().copied().filter(|_| !dice.one_in(8)).collect()).collect();
        Plan { keys, parallel }
    }

    pub fn program(&self) -> Program {
        let mut builder = Program::builder(["N"]).assume(N.term().within(self.sizes.clone()));
        for (at, body) in self.bodies.iter().enumerate() {
            builder = builder.statement(format!("S{at}"), ["i", "j", "k"].into_iter().take(body.depth));
            builder = builder.domain(body.domain.formula()).order(body.order.iter().map(Expr::term));
            for Touch { array, is_write, subscripts } in &body.touches {
                let element = Reference::element(*array, subscripts.iter().map(Expr::term).collect::<Vec<_>>());
                builder = if *is_write { builder.writes(element) } else { builder.reads(element) };
            }
        }
        builder.build().unwrap()
    }
}

impl Plan {
    pub fn schedule(&self, program: &Program) -> AffineSchedule {
        (0..self.keys.len()).fold(AffineSchedule::new(program), |schedule, at| {
            let (name, key) = (format!("S{at}"), self.keys[at].iter().map(Expr::term));
            schedule.order(&name, key).unwrap().parallel_in(&name, self.parallel[at].clone()).unwrap()
        })
    }
}

/// A program and its schedule, for the message of a failure.
pub fn describe(program: &Program, schedule: &AffineSchedule) -> String {
    let mut text = format!("\nassume {}", program.assumption().named(program.params()));
    for (statement, it) in program.statements().iter().enumerate() {
        let names = program.names(statement);
        let list = |terms: &[omega::Term]| terms.iter().map(|term| term.named(&names).to_string()).collect::<Vec<_>>();
        _ = write!(text, "\n{}{:?} where {}", it.name(), it.iters(), it.domain().named(&names));
        _ = write!(text, "\n  order {:?} becomes {:?}", list(it.order()), list(schedule.key(statement)));
        _ = write!(text, ", parallel at {:?}", schedule.parallel_positions(statement));
        for touch in it.references() {
            let verb = if touch.is_write() { "writes" } else { "reads" };
            _ = write!(text, "\n  {verb} {}{:?}", touch.array(), list(touch.subscripts()));
        }
    }
    text
}
