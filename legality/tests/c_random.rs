//! Random C nests with directives, against a trace of their accesses in both orders.
//!
//! The oracle runs a nest with plain loops, and transforms the tree of its iterations as a compiler would:
//! `reverse` turns a list round, and `tile` cuts one into pieces. It shares no formula with the reader.

#![cfg(feature = "c")]

mod common;

use common::dice::{Dice, Tally, for_all, points};
use legality::c::{Judgement, Source};
use omega::Solver;

/// The values of the parameter `n`, which an `if` around the nest enforces.
const SIZES: std::ops::RangeInclusive<i64> = 2..=5;
/// The variables that an expression at each depth may use.
const NAMES: [&str; 5] = ["n", "i", "j", "k", "l"];

/// A sum of multiples of `NAMES` and a constant, perhaps divided by a number or taken modulo one.
#[derive(Clone)]
struct Expr {
    factors: Vec<i64>,
    constant: i64,
    divided: Option<(char, i64)>,
}

impl Expr {
    fn random(dice: &mut Dice, depth: usize) -> Expr {
        let mut factors: Vec<i64> = (0..=depth).map(|_| dice.pick(&[0, 0, 0, 0, 0, 1, -1, 2])).collect();
        factors[dice.below(depth + 1)] = 1;
        let divided = dice.one_in(6).then(|| (dice.pick(&['/', '%']), dice.pick(&[2, 3, -2])));
        Expr { factors, constant: dice.int(-2..=2), divided }
    }

    fn value(&self, variables: &[i64]) -> i64 {
        let sum = self.constant + self.factors.iter().zip(variables).map(|(a, x)| a * x).sum::<i64>();
        self.divided.map_or(sum, |(operator, by)| if operator == '/' { sum / by } else { sum % by })
    }

    fn text(&self) -> String {
        let terms = self.factors.iter().zip(NAMES).filter(|(a, _)| **a != 0).map(|(a, x)| format!("{a} * {x} + "));
        let sum = format!("({}{})", terms.collect::<String>(), self.constant);
        self.divided.map_or(sum.clone(), |(operator, by)| format!("{sum} {operator} {by}"))
    }
}

struct Loop {
    start: Expr,
    end: Expr,
    step: i64,
    is_inclusive: bool,
}

impl Loop {
    /// Its bounds use the first `outer` counters at most.
    fn random(dice: &mut Dice, outer: usize) -> Loop {
        let mut low = Expr { factors: vec![0; outer + 1], constant: dice.int(-2..=1), divided: None };
        let high = Expr { factors: vec![dice.int(0..=1)], constant: dice.int(1..=3), divided: None };
        low.factors[outer] = i64::from(dice.one_in(3) && outer > 0);
        let (step, is_inclusive) = (dice.pick(&[1, 1, 1, -1, 2, -2, 3]), dice.one_in(2));
        let (start, end) = if step > 0 { (low, high) } else { (high, low) };
        Loop { start, end, step, is_inclusive }
    }

    fn values(&self, variables: &[i64]) -> Vec<i64> {
        let end = self.end.value(variables);
        let goes_on = |x: &i64| (self.is_inclusive && *x == end) || if self.step > 0 { *x < end } else { *x > end };
        (0..).map(|q| self.start.value(variables) + q * self.step).take_while(goes_on).collect()
    }

    fn text(&self, x: &str) -> String {
        let test = format!("{}{}", if self.step > 0 { "<" } else { ">" }, if self.is_inclusive { "=" } else { "" });
        format!("for (int {x} = {}; {x} {test} {}; {x} += {})\n", self.start.text(), self.end.text(), self.step)
    }
}

/// `if (guard > 0) target = source;`. An element is an array's name and two subscripts.
struct Assignment {
    guard: Option<Expr>,
    source: (char, [Expr; 2]),
    target: (char, [Expr; 2]),
}

struct Nest {
    loops: Vec<Loop>,
    body: Vec<Assignment>,
}

struct Event {
    element: (char, [i64; 2]),
    is_write: bool,
    /// Which of the fused nests makes it, the iteration numbers of its loops, and its place in the body.
    nest: usize,
    numbers: Vec<i64>,
    place: usize,
}

impl Nest {
    fn random(dice: &mut Dice, depth: usize, rectangular: usize) -> Nest {
        let loops = (0..depth).map(|at| Loop::random(dice, if at < rectangular { 0 } else { at })).collect();
        let body = dice.list(1..=2, |dice| {
            let target = (dice.pick(&['a', 'b']), [(); 2].map(|()| Expr::random(dice, depth)));
            let mut source = (dice.pick(&['a', 'b']), target.1.clone());
            source.1.iter_mut().for_each(|subscript| subscript.constant += dice.int(-1..=1));
            if dice.one_in(4) {
                source.1[0] = Expr::random(dice, depth);
            }
            Assignment { guard: dice.one_in(4).then(|| Expr::random(dice, depth)), source, target }
        });
        Nest { loops, body }
    }

    fn text(&self) -> String {
        let element = |(array, [x, y]): &(char, [Expr; 2])| format!("{array}[{}][{}]", x.text(), y.text());
        let line = |it: &Assignment| {
            let guard = it.guard.as_ref().map_or(String::new(), |guard| format!("if ({} > 0) ", guard.text()));
            format!("{guard}{} = {};\n", element(&it.target), element(&it.source))
        };
        let heads: String = self.loops.iter().zip(&NAMES[1..]).map(|(it, name)| it.text(name)).collect();
        format!("{heads}{{\n{}}}\n", self.body.iter().map(line).collect::<String>())
    }

    fn run(&self, nest: usize, variables: &[i64], numbers: &[i64], trace: &mut Vec<Event>) {
        if let Some(next) = self.loops.get(numbers.len()) {
            for (q, x) in (0..).zip(next.values(variables)) {
                self.run(nest, &[variables, &[x]].concat(), &[numbers, &[q]].concat(), trace);
            }
            return;
        }
        let runs = |it: &Assignment| it.guard.as_ref().is_none_or(|guard| guard.value(variables) > 0);
        for (at, it) in self.body.iter().enumerate().filter(|(_, it)| runs(it)) {
            for (turn, (array, subscripts)) in [&it.source, &it.target].into_iter().enumerate() {
                let element = (*array, subscripts.each_ref().map(|subscript| subscript.value(variables)));
                trace.push(Event { element, is_write: turn == 1, nest, numbers: numbers.into(), place: 2 * at + turn });
            }
        }
    }
}

#[derive(Clone)]
enum Transform {
    Tile(Vec<i64>),
    Stripe(Vec<i64>),
    Interchange(Vec<usize>),
    Reverse,
    Unroll(i64),
}

/// A perfect nest of loops with these lengths. Each of its iterations runs a list of the original ones.
struct Space {
    lengths: Vec<i64>,
    bodies: Vec<(Vec<i64>, Vec<Vec<i64>>)>,
}

impl Space {
    fn new(lengths: Vec<i64>, body: impl Fn(&[i64]) -> Vec<Vec<i64>>) -> Space {
        Space { bodies: grid(&lengths).into_iter().map(|point| (point.clone(), body(&point))).collect(), lengths }
    }

    /// What runs, in order, in the iterations that pass a test.
    fn runs(&self, test: impl Fn(&[i64]) -> bool) -> Vec<Vec<i64>> {
        self.bodies.iter().filter(|(point, _)| test(point)).flat_map(|(_, body)| body.clone()).collect()
    }

    fn apply(&self, transform: &Transform) -> Space {
        match transform {
            Transform::Unroll(factor) => self.apply(&Transform::Tile(vec![*factor])),
            Transform::Tile(sizes) => {
                let tiles = sizes.iter().zip(&self.lengths).map(|(size, length)| (length + size - 1) / size).collect();
                Space::new(tiles, |tile| self.runs(|old| (0..sizes.len()).all(|at| old[at] / sizes[at] == tile[at])))
            }
            Transform::Stripe(sizes) => {
                let offsets = sizes.iter().zip(&self.lengths).map(|(size, length)| *size.min(length)).collect();
                Space::new(offsets, |new| self.runs(|old| (0..sizes.len()).all(|at| old[at] % sizes[at] == new[at])))
            }
            Transform::Interchange(order) => {
                let moved = |old: &[i64]| Vec::from_iter((0..old.len()).map(|at| old[*order.get(at).unwrap_or(&at)]));
                Space::new(moved(&self.lengths), |new| self.runs(|old| moved(old) == new))
            }
            Transform::Reverse => Space::new(self.lengths.clone(), |new| {
                self.runs(|old| old[0] == self.lengths[0] - 1 - new[0] && old[1..] == new[1..])
            }),
        }
    }
}

fn grid(lengths: &[i64]) -> Vec<Vec<i64>> {
    points(&Vec::from_iter(lengths.iter().map(|length| 0..=length - 1)))
}

#[derive(Clone, Copy)]
enum Together {
    Parallel { collapse: usize },
    Simd { safelen: Option<i64> },
}

struct Case {
    /// More than one are fused.
    nests: Vec<Nest>,
    /// How many loops of each nest the directives may affect.
    affected: usize,
    transforms: Vec<Transform>,
    together: Option<Together>,
}

impl Case {
    fn random(dice: &mut Dice) -> Case {
        let (count, depth) = (dice.pick(&[1, 1, 1, 1, 2, 3]), dice.pick(&[1, 2, 2, 3]));
        let affected = if count > 1 { 1 } else { 1 + dice.below(depth) };
        let mut open = affected;
        let transforms = dice.list(0..=3, |dice| {
            let mut order = Vec::from_iter(0..open);
            dice.shuffle(&mut order);
            let sizes = dice.list(1..=open, |dice| dice.int(1..=4));
            let (transform, left) = match dice.below(6) {
                0 => (Transform::Tile(sizes.clone()), sizes.len()),
                1 => (Transform::Stripe(sizes.clone()), sizes.len()),
                2 => (Transform::Unroll(sizes[0]), 1),
                3 | 4 if open > 1 => (Transform::Interchange(order), open),
                _ => (Transform::Reverse, open),
            };
            open = left;
            transform
        });
        let is_plain = transforms.is_empty() && count == 1;
        let together = (is_plain || dice.one_in(4)).then(|| match is_plain && dice.one_in(2) {
            true => Together::Simd { safelen: dice.one_in(2).then(|| dice.int(1..=4)) },
            false => Together::Parallel { collapse: 1 + dice.below(open) },
        });
        let nests = (0..count).map(|_| Nest::random(dice, depth, if is_plain { 0 } else { affected })).collect();
        Case { nests, affected, transforms, together }
    }

    fn text(&self) -> String {
        let list = |numbers: &[i64]| Vec::from_iter(numbers.iter().map(i64::to_string)).join(", ");
        let top = self.together.map(|together| match together {
            Together::Parallel { collapse } => format!("parallel for collapse({collapse})"),
            Together::Simd { safelen } => safelen.map_or("simd".into(), |length| format!("simd safelen({length})")),
        });
        let stack = self.transforms.iter().rev().map(|transform| match transform {
            Transform::Tile(sizes) => format!("tile sizes({})", list(sizes)),
            Transform::Stripe(sizes) => format!("stripe sizes({})", list(sizes)),
            Transform::Interchange(order) => {
                format!("interchange permutation({})", list(&Vec::from_iter(order.iter().map(|at| *at as i64 + 1))))
            }
            Transform::Reverse => "reverse".into(),
            Transform::Unroll(factor) => format!("unroll partial({factor})"),
        });
        let directives = top.into_iter().chain(stack).chain((self.nests.len() > 1).then(|| "fuse".into()));
        let directives: String = directives.map(|text| format!("#pragma omp {text}\n")).collect();
        let nests: String = self.nests.iter().map(Nest::text).collect();
        let (low, high) = SIZES.into_inner();
        format!("void f(int n, int **a, int **b) {{\nif ({low} <= n && n <= {high})\n{directives}{{\n{nests}}}\n}}")
    }

    fn is_legal_at(&self, n: i64) -> bool {
        let mut trace = Vec::new();
        self.nests.iter().enumerate().for_each(|(at, nest)| nest.run(at, &[n], &[], &mut trace));
        // Fused loops run as long as the longest. Triangular ones are only ever collapsed, so a box around them does.
        let length = |at: usize| self.nests.iter().map(|nest| nest.loops[at].values(&[n]).len() as i64).max().unwrap();
        let seen = |at: usize| trace.iter().map(|event| event.numbers[at] + 1).max().unwrap_or(0);
        let lengths = (0..self.affected).map(|at| length(at).max(seen(at))).collect();
        let start = Space::new(lengths, |point| vec![point.to_vec()]);
        let space = self.transforms.iter().fold(start, |space, transform| space.apply(transform));
        let order: Vec<_> =
            space.bodies.iter().flat_map(|(new, olds)| olds.iter().map(move |old| (old, new))).collect();
        let moved = |event: &Event| order.iter().position(|(old, _)| event.numbers.starts_with(old)).unwrap();
        let times: Vec<usize> = trace.iter().map(moved).collect();

        let keeps = |first: usize, second: usize| {
            let (a, b) = (&trace[first], &trace[second]);
            let is_in_order = (times[first], a.nest) <= (times[second], b.nest);
            match self.together {
                None => is_in_order,
                Some(Together::Parallel { collapse }) => {
                    is_in_order && order[times[first]].1[..collapse] == order[times[second]].1[..collapse]
                }
                Some(Together::Simd { safelen }) => {
                    (&a.numbers[1..], a.place) < (&b.numbers[1..], b.place)
                        || safelen.is_some_and(|length| b.numbers[0] - a.numbers[0] >= length)
                }
            }
        };
        let conflicts = |a: &Event, b: &Event| a.element == b.element && (a.is_write || b.is_write);
        (0..trace.len())
            .all(|late| (0..late).all(|early| !conflicts(&trace[early], &trace[late]) || keeps(early, late)))
    }
}

#[test]
fn verdicts_agree_with_a_trace() {
    let mut tally = Tally::default();
    for_all(200, |dice| {
        let case = Case::random(dice);
        let text = case.text();
        let findings = Source::new(&text).check(&[], &mut Solver::default()).unwrap();
        let is_legal = SIZES.into_iter().all(|n| case.is_legal_at(n));
        match &findings[0].judgement {
            Judgement::Legal(_) => assert!(is_legal, "wrongly legal:\n{text}"),
            Judgement::Illegal(conflict) => {
                let n = conflict.witness.params[0].to_i64().unwrap();
                assert!(!case.is_legal_at(n), "wrongly illegal at n = {n}:\n{text}");
            }
            Judgement::Unknown(obstacle) => panic!("{obstacle:?}:\n{text}"),
        }
        tally.add(is_legal);
    });
    tally.assert_mixed();
}
