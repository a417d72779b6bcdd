//! Random launches without tracked atomics have exactly the races that listing every access finds.
//!
//! A launch has a parameter `N` from 1 to 3, a small grid, two lanes, a loop and a table. Its addresses and
//! masks use those through sums, products, divisions and lookups.

mod common;

use common::dice::{Dice, for_all};
use common::{Pairs, check_every_way, pairs};
use race::{Action, Init, Launch, Op, Scope, Tensor, Verdict};

const NAMES: [&str; 6] = ["N", "pid0", "pid1", "i", "j", "k"];
const LANES: [i64; 2] = [3, 2];
const ITERATIONS: i64 = 2;

/// A value for each of `NAMES`.
type Point = [i64; 6];

#[derive(Debug)]
enum Expr {
    Number(i64),
    Name(usize),
    Lookup(Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
}

impl Expr {
    fn binary(sign: &'static str, a: Expr, b: Expr) -> Expr {
        Expr::Binary(sign, a.into(), b.into())
    }

    fn random(dice: &mut Dice, names: &[usize], depth: usize) -> Expr {
        let inner = |dice: &mut Dice| Expr::random(dice, names, depth - 1);
        match if depth == 0 { 0 } else { dice.below(9) } {
            0 | 1 => Expr::Name(dice.pick(names)),
            2 => Expr::binary("+", inner(dice), Expr::Number(dice.int(-2..=9))),
            3 => Expr::binary("*", inner(dice), Expr::Number(dice.int(2..=6))),
            4 => Expr::binary(dice.pick(&["+", "-", "min"]), inner(dice), inner(dice)),
            5 => Expr::binary("*", inner(dice), Expr::Name(dice.pick(names))),
            6 => {
                let divisor = if dice.one_in(2) { Expr::Name(0) } else { Expr::Number(dice.int(2..=4)) };
                Expr::binary(dice.pick(&["/", "mod"]), inner(dice), divisor)
            }
            _ => Expr::Lookup(inner(dice).into()),
        }
    }

    /// Each instance and lane has an element of its own, unless a stride falls short.
    fn tiled(dice: &mut Dice, names: &[usize]) -> Expr {
        let (mut sum, mut stride) = (Expr::Number(dice.pick(&[0, 0, 1])), 1);
        for (name, extent) in [(3, 3), (4, 2), (1, 3), (2, 2)].into_iter().filter(|(name, _)| names.contains(name)) {
            sum = Expr::binary("+", sum, Expr::binary("*", Expr::Name(name), Expr::Number(stride)));
            stride = stride * extent - i64::from(dice.one_in(10));
        }
        if dice.one_in(3) { Expr::Lookup(sum.into()) } else { sum }
    }

    fn text(&self) -> String {
        match self {
            Expr::Number(n) => format!("({n})"),
            Expr::Name(at) => NAMES[*at].into(),
            Expr::Lookup(index) => format!("T[{}]", index.text()),
            Expr::Binary("min", a, b) => format!("min({}, {})", a.text(), b.text()),
            Expr::Binary("/", a, b) => format!("floor({} / {})", a.text(), b.text()),
            Expr::Binary(sign, a, b) => format!("({} {sign} {})", a.text(), b.text()),
        }
    }

    /// `None` if a lookup is out of range.
    fn value(&self, point: &Point, table: &[i64]) -> Option<i64> {
        Some(match self {
            Expr::Number(n) => *n,
            Expr::Name(at) => point[*at],
            Expr::Lookup(index) => *table.get(usize::try_from(index.value(point, table)?).ok()?)?,
            Expr::Binary(sign, a, b) => {
                let (a, b) = (a.value(point, table)?, b.value(point, table)?);
                match *sign {
                    "+" => a + b,
                    "-" => a - b,
                    "*" => a * b,
                    "/" => a.div_euclid(b),
                    "mod" => a.rem_euclid(b),
                    _ => a.min(b),
                }
            }
        })
    }
}

#[derive(Debug)]
struct Access {
    action: Action,
    /// Positions in `NAMES`.
    names: Vec<usize>,
    index: Expr,
    /// The access happens where the first is at most the second.
    mask: [Expr; 2],
    offset: i64,
    width: i64,
    is_cta: bool,
    is_fenced_from_earlier: bool,
    is_after_previous: bool,
}

#[derive(Debug)]
struct Kernel {
    /// With 0 for `N`.
    grid: [i64; 2],
    length: Option<i64>,
    table: Vec<i64>,
    accesses: Vec<Access>,
}

fn table(dice: &mut Dice) -> Vec<i64> {
    let length = dice.pick(&[5, 24, 40]);
    let mut table = Vec::from_iter(0..length);
    match dice.below(5) {
        0 => dice.shuffle(&mut table),
        1 => {
            dice.shuffle(&mut table);
            table[dice.below(4)] = table[dice.below(length as usize)];
        }
        kind => {
            table.fill_with(|| dice.int(-1..=length));
            table.sort_by_key(|entry| entry * (kind as i64 - 3));
        }
    }
    table
}

impl Kernel {
    fn random(dice: &mut Dice) -> Kernel {
        let mut accesses: Vec<Access> = Vec::new();
        for _ in 0..dice.int(1..=3) {
            let previous = accesses.last().filter(|_| dice.one_in(3)).map(|it| it.names.clone());
            let names = previous.clone().unwrap_or_else(|| (0..6).filter(|at| *at < 3 || dice.one_in(2)).collect());
            let is_tracked = names.len() == 3;
            let action =
                dice.pick(&[Action::Store, Action::Load, if is_tracked { Action::Store } else { Action::Add }]);
            accesses.push(Access {
                action,
                index: if dice.one_in(3) { Expr::random(dice, &names, 3) } else { Expr::tiled(dice, &names) },
                mask: match dice.one_in(2) {
                    true => [Expr::random(dice, &names, 2), Expr::random(dice, &names, 1)],
                    false => [Expr::Number(0), Expr::Number(0)],
                },
                names,
                offset: if dice.one_in(8) { dice.int(-3..=3) } else { 0 },
                width: if dice.one_in(8) { dice.int(1..=6) } else { 4 },
                is_cta: action == Action::Add && dice.one_in(3),
                is_fenced_from_earlier: dice.one_in(2),
                is_after_previous: previous.is_some(),
            });
        }
        let length = dice.one_in(4).then(|| dice.int(1..=12));
        Kernel { grid: [dice.int(0..=3), dice.int(1..=2)], length, table: table(dice), accesses }
    }

    fn launch(&self) -> Launch {
        let mut builder = Launch::builder();
        let n = builder.param("N");
        let (lanes, k) = ([builder.lane("i", LANES[0]), builder.lane("j", LANES[1])], builder.iterator("k"));
        builder.runs(k, k.within(0..=ITERATIONS - 1)).assume(n.within(1..=3));
        builder.grid(self.grid.map(|extent| if extent == 0 { n.into() } else { race::omega::Term::from(extent) }));
        builder.tensor(Tensor::new("T").init(Init::List(self.table.iter().map(|n| (*n).into()).collect())));
        let out = builder.tensor(self.length.into_iter().fold(Tensor::new("out"), Tensor::length));
        for (at, it) in self.accesses.iter().enumerate() {
            let [index, low, high] = [&it.index, &it.mask[0], &it.mask[1]].map(|e| builder.term(&e.text()).unwrap());
            // Through `min`, the two sides cannot cancel a lookup, whose range would then not count.
            let op = Op::new(format!("op{at}"), it.action, out, index)
                .mask(low.min(1000).at_most(high))
                .lanes([3, 4].into_iter().filter(|name| it.names.contains(name)).map(|name| lanes[name - 3]))
                .loops(it.names.contains(&5).then_some(k))
                .offset(it.offset)
                .width(it.width as u32)
                .scope(if it.is_cta { Scope::Cta } else { Scope::Gpu })
                .after(it.is_after_previous.then(|| format!("op{}", at - 1)));
            if it.is_fenced_from_earlier {
                builder.fence();
            }
            builder.op(op);
        }
        builder.build().unwrap()
    }

    /// Each point at which an access happens, with its address.
    fn events(&self, it: &Access, n: i64) -> Vec<(Point, i64)> {
        let extents =
            [1, if self.grid[0] == 0 { n } else { self.grid[0] }, self.grid[1], LANES[0], LANES[1], ITERATIONS];
        let mut points = vec![[n, 0, 0, 0, 0, 0]];
        for &name in &it.names[1..] {
            let with = |mut point: Point, value| {
                point[name] = value;
                point
            };
            points = points.iter().flat_map(|point| (0..extents[name]).map(|value| with(*point, value))).collect();
        }
        let event = |point: Point| {
            let [index, low, high] = [&it.index, &it.mask[0], &it.mask[1]].map(|e| e.value(&point, &self.table));
            let address = 4 * index? + it.offset;
            let fits = self.length.is_none_or(|length| address >= 0 && address + it.width <= 4 * length);
            (fits && low?.min(1000) <= high?).then_some((point, address))
        };
        points.into_iter().filter_map(event).collect()
    }

    fn race(&self, [x, y]: [usize; 2], (p, a): (Point, i64), (q, b): (Point, i64)) -> bool {
        let (first, second) = (&self.accesses[x], &self.accesses[y]);
        let is_within = p[1..3] == q[1..3];
        let both = |action| first.action == action && second.action == action;
        let is_exempt = both(Action::Add)
            && (a, first.width) == (b, second.width)
            && (is_within || !(first.is_cta || second.is_cta));
        if a >= b + second.width || b >= a + first.width || both(Action::Load) || is_exempt {
            return false;
        }
        let in_other_iterations = first.names.contains(&5) && second.names.contains(&5) && p[5] != q[5];
        let is_fenced = self.accesses[x + 1..=y].iter().any(|it| it.is_fenced_from_earlier);
        let in_other_lanes = p[3..5] != q[3..5];
        match is_within {
            false => true,
            true if in_other_iterations || is_fenced => false,
            true if x == y => both(Action::Store) && in_other_lanes,
            true => in_other_lanes || !(y == x + 1 && second.is_after_previous),
        }
    }

    fn races(&self) -> Pairs {
        let mut races = Pairs::new();
        for n in 1..=3 {
            let events = Vec::from_iter(self.accesses.iter().map(|it| self.events(it, n)));
            for (x, y) in (0..events.len()).flat_map(|x| (x..events.len()).map(move |y| (x, y))) {
                if events[x].iter().any(|a| events[y].iter().any(|b| self.race([x, y], *a, *b))) {
                    races.insert([x, y]);
                }
            }
        }
        races
    }
}

#[test]
fn the_racing_pairs_are_those_of_an_exhaustive_run() {
    let (mut racy, mut free) = (0, 0);
    for_all(300, |dice| {
        let kernel = Kernel::random(dice);
        let (launch, expected) = (kernel.launch(), kernel.races());
        let report = check_every_way(&launch, &format!("{kernel:?}"));
        assert_eq!(pairs(&launch, &report), expected, "{kernel:?}");
        assert_eq!(report.verdict, if expected.is_empty() { Verdict::RaceFree } else { Verdict::Races }, "{kernel:?}");
        assert!(report.races.iter().all(|race| race.is_definite), "{kernel:?}");
        *(if expected.is_empty() { &mut free } else { &mut racy }) += 1;
    });
    println!("{racy} launches race, {free} do not");
    assert!(racy > 60 && free > 60);
}
