//! Makes a program from a seed, the way a careful programmer with a few slips would write it.
//!
//! Programs drawn blindly nearly all race, and teach nothing. So each idiom in a loop's body is written correctly, and
//! asks for the clause that it needs. At every such choice there is a small chance of a slip: a subscript is off by
//! one, a clause is dropped or swapped. The generator keeps to OpenMP's restrictions, but never knows the verdict.

mod bodies;
mod calls;
mod inductions;
mod kinds;
mod nests;
mod offload;
mod regions;

use crate::language::*;
use crate::print::{mentions, text};
use crate::random::Random;

const COUNTERS: [Var; 3] = [Var::I, Var::J, Var::L];

pub fn program(seed: u64) -> Block {
    let mut random = Random::new(seed);
    let mut live = vec![Var::Sum, Var::Bins];
    for (var, chance) in [(Var::Temp, 35), (Var::Factor, 30), (Var::Scratch, 15), (Var::I, 20), (Var::J, 15)] {
        live.extend(random.percent(chance).then_some(var));
    }
    let reducers = [Op::Add, Op::Add, Op::Add, Op::Mul, Op::Or, Op::Xor].map(Reducer::By);
    let alias = match random.below(20) {
        0 | 1 => Some(Var::A.at(random.pick(&[0.into(), 1.into(), 2.into(), Expr::from(Var::K), Var::N.into()]))),
        2 => Some(random.pick(&[Var::Temp, Var::Factor, Var::Sum]).into()),
        _ => None,
    };
    let generator = Generator {
        slips: random.pick(&[0, 5, 10, 20]),
        has_outer_counters: random.percent(25),
        reducer: random.pick(&[&reducers[..], &[Reducer::Max, Reducer::Min]].concat()),
        guard: random.below(5),
        live,
        alias,
        wanted: Vec::new(),
        private_in_region: Vec::new(),
        random,
    };
    generator.function()
}

struct Generator {
    random: Random,
    /// The chance of each slip, in percent.
    slips: usize,
    /// Whether `i`, `j` and `l` are declared at the top of the function.
    has_outer_counters: bool,
    /// How `sum` and `bins` are updated.
    reducer: Reducer,
    /// Which protection those updates usually get.
    guard: usize,
    /// The variables that are read after the constructs.
    live: Vec<Var>,
    /// What `alias` points to.
    alias: Option<Place>,
    /// The clauses that the code so far needs, in the order in which it asked.
    wanted: Vec<Clause>,
    /// What the enclosing region makes private, and so no worksharing construct in it may list.
    private_in_region: Vec<Var>,
}

/// The constructs differ in which clauses they take.
#[derive(Clone, Copy, PartialEq)]
enum Taker {
    Parallel,
    Single,
    ForOrSections,
    ForSimd,
    Simd,
}

impl Generator {
    fn function(mut self) -> Block {
        let mut body = match self.random.below(100) {
            0..8 => vec![self.orphans()],
            8..12 => self.linear(),
            12..17 => self.threadprivate(),
            17..26 => vec![self.target()],
            26..33 => vec![self.construct(), self.construct()],
            _ => vec![self.construct()],
        };
        for (slot, &var) in (0..).zip(&self.live) {
            if mentions(&body, var) && (self.has_outer_counters || !COUNTERS.contains(&var)) {
                let value =
                    if var.is_local_array() { Expr::from(var.at(0)) * 3 + var.at(1) - var.at(3) } else { var.into() };
                body.push(assign(Var::Out.at(slot), value));
            }
        }
        self.declare(&mut body);
        body
    }

    fn construct(&mut self) -> Stmt {
        let construct = match self.random.below(145) {
            100..115 => self.concurrent_nest(),
            115..125 => self.taskloop(),
            125..134 => self.doacross(),
            134..139 => self.strided(),
            139..145 => Stmt::Parallel(self.fork(), Vec::new(), self.split_by_hand()),
            0..30 => self.parallel_nest(),
            30..45 => self.simd_nest(),
            45..62 => self.transformed_nest(),
            _ => self.region(),
        };
        self.wanted.clear();
        self.sometimes_enclosed(construct)
    }

    /// Puts a statement under a condition on sizes or in a loop, either of which all threads follow alike.
    fn sometimes_enclosed(&mut self, statement: Stmt) -> Stmt {
        match self.random.below(16) {
            0 | 1 => Stmt::If(self.size_condition(), vec![statement], Vec::new()),
            2 => Loop::plain(count(Var::Round, self.random.pick(&[2.into(), Var::M.into()])), vec![statement]).into(),
            _ => statement,
        }
    }

    fn size_condition(&mut self) -> Expr {
        let conditions = [
            binary(Var::K, Op::AtLeast, Var::N),
            binary(Var::K, Op::Equal, 0),
            binary(Var::K, Op::Greater, 0),
            binary(Var::N, Op::Greater, 4),
            binary(Var::N, Op::Less, 3),
            binary(Var::M, Op::AtMost, Var::N),
            binary(Expr::from(Var::K) % 2, Op::Unequal, 0),
        ];
        self.random.pick(&conditions)
    }

    /// Puts a declaration in front for each of the function's variables that `body` uses.
    fn declare(&mut self, body: &mut Block) {
        let mut declarations = Vec::new();
        if let Some(target) = &self.alias {
            declarations.push((Var::Alias, Type::Long, Some(Expr::Address(target.clone()))));
        }
        for var in [Var::Sum, Var::Temp, Var::Factor, Var::Scratch, Var::Bins] {
            let is_aliased =
                matches!(self.alias, Some(Place::Scalar(it)) if it == var) || text(body).contains(&format!("&{var}"));
            let is_narrow = !is_aliased && self.random.percent(12);
            let ty = if is_narrow {
                self.random.pick(&[Type::UnsignedChar, Type::Short, Type::Unsigned])
            } else {
                Type::Long
            };
            declarations.push((var, ty, Some(Expr::from(Var::X.at(var as i64)) * 2 + 3)));
        }
        if self.has_outer_counters {
            declarations.extend(COUNTERS.map(|var| (var, Type::Int, self.live.contains(&var).then_some((-7).into()))));
        }
        for (var, ty, value) in declarations {
            if mentions(body, var) {
                body.insert(0, Stmt::Declare(var, ty, value));
            }
        }
    }

    fn slip(&mut self) -> bool {
        self.random.percent(self.slips)
    }

    /// Asks for a copy of a variable that each iteration assigns before it reads it.
    fn want_copy(&mut self, var: Var) {
        self.wanted.push((var, if self.live.contains(&var) { Sharing::Last } else { Sharing::Private }));
    }

    /// The clauses for a construct whose code began when `wanted` had `since` entries.
    fn clauses(&mut self, since: usize, taker: Taker) -> Vec<Clause> {
        let mut wanted = self.wanted[since..].to_vec();
        wanted.sort_by_key(|it| it.0);
        wanted.dedup_by_key(|it| it.0);
        wanted.into_iter().filter_map(|(var, sharing)| Some((var, self.sharing(var, sharing, taker)?))).collect()
    }

    fn sharing(&mut self, var: Var, mut sharing: Sharing, taker: Taker) -> Option<Sharing> {
        use Sharing::{First, FirstAndLast, Last, Private, Reduction};
        if taker != Taker::Simd && self.private_in_region.contains(&var) != (taker == Taker::Parallel) {
            return None;
        }
        if self.slip() {
            // A directive's own counter may only be private or lastprivate.
            let mut choices = vec![None, None, Some(Private), Some(Last)];
            if !COUNTERS.contains(&var) && !var.is_pointer() {
                choices.extend([First, FirstAndLast, Reduction(Reducer::By(Op::Add))].map(Some));
            }
            sharing = self.random.pick(&choices)?;
        }
        match (taker, sharing) {
            (Taker::Parallel | Taker::Single, Last) => Some(Private),
            (Taker::Parallel | Taker::Single, FirstAndLast) => Some(First),
            (Taker::Simd | Taker::ForSimd, FirstAndLast) => Some(Last),
            (Taker::Single, Reduction(_)) | (Taker::Simd, First) => None,
            _ => Some(sharing),
        }
    }

    fn fork(&mut self) -> Fork {
        let condition = self.random.percent(12).then(|| self.size_condition());
        Fork { condition, threads: self.random.percent(12).then(|| self.random.pick(&[1, 2, 2, 3, 4])) }
    }
}

/// `for (int counter = 0; counter < bound; counter++)`.
fn count(counter: Var, bound: Expr) -> Header {
    Header { counter, declares: Some(Type::Int), start: 0.into(), test: Op::Less, bound, step: 1.into() }
}

fn shifted(base: impl Into<Expr>, by: i64) -> Expr {
    match by {
        0 => base.into(),
        ..0 => base.into() - -by,
        _ => base.into() + by,
    }
}
