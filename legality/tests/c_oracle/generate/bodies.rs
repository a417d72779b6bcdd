//! Makes the bodies of loops, from the idioms that real ones use.
//!
//! Each iteration has a home element in each array, such as `a[i]` or `g[i][j]`. A body that writes only at home, and
//! leaves home only in arrays that it does not write, has no conflict. Straying by a little makes the near misses.

use super::{Generator, count, shifted};
use crate::language::*;

/// What a body knows of the nest around it.
#[derive(Clone)]
pub struct Site {
    /// With none, the code is outside all loops.
    pub depth: usize,
    pub has_threads: bool,
    pub has_lanes: bool,
    is_ordered: bool,
    /// The chance of straying from home in an array that is written, in percent.
    strays: usize,
    written: Vec<Var>,
    /// In one loop, the home is `scale * i`.
    scale: i64,
    /// In two loops, whether a vector's home is `i * m + j` rather than `i`.
    is_flat: bool,
}

impl Site {
    pub(super) fn new(
        generator: &mut Generator,
        depth: usize,
        has_threads: bool,
        has_lanes: bool,
        is_ordered: bool,
    ) -> Site {
        let random = &mut generator.random;
        let arrays = if depth > 1 { [Var::G, Var::G, Var::H, Var::A] } else { [Var::A, Var::A, Var::B, Var::C] };
        Site {
            depth,
            has_threads,
            has_lanes,
            is_ordered,
            // Lanes and transformations keep many dependences, so it takes more to break them.
            strays: if has_threads { generator.slips * 2 } else { 55 },
            written: (0..random.pick(&[1, 1, 2])).map(|_| random.pick(&arrays)).collect(),
            scale: random.pick(&[1, 1, 1, 1, 2]),
            is_flat: random.percent(50),
        }
    }
}

impl Generator {
    pub(super) fn body(&mut self, site: &Site) -> Block {
        let mut body = Vec::new();
        for _ in 0..self.random.pick(&[1, 1, 2, 2, 3]) {
            let idiom = self.idiom(site);
            // Two idioms may declare the same name.
            let declares = |block: &Block| {
                block.iter().any(|it| matches!(it, Stmt::Declare(..) | Stmt::Call(Call { result: Some(_), .. })))
            };
            if self.random.percent(14) || declares(&idiom) && declares(&body) {
                let otherwise = if self.random.percent(30) { vec![self.store(site, None)] } else { Vec::new() };
                body.push(Stmt::If(self.condition(site), idiom, otherwise));
            } else {
                body.extend(idiom);
            }
        }
        if site.is_ordered {
            let ordered = self.ordered(site);
            body.insert(if self.random.percent(70) { body.len() } else { 0 }, ordered);
        }
        body
    }

    /// Makes a nest imperfect, with a statement of the outer loop's own.
    pub(super) fn surround(&mut self, inner: &mut Block, site: &Site) {
        let outer = Site { depth: 1, written: vec![Var::C], ..site.clone() };
        let has_temporary = crate::print::mentions(inner, Var::Temp) && self.random.percent(50);
        let statement = self.store(&outer, has_temporary.then(|| Var::Temp.into()));
        inner.insert(self.random.below(2), statement);
    }

    fn idiom(&mut self, site: &Site) -> Block {
        if self.alias.is_some() && self.random.percent(50) {
            return self.through_alias(site);
        }
        match self.random.below(100) {
            0..14 => self.temporary(site),
            14..28 => self.accumulation(site, Var::Sum.into()),
            28..33 => {
                let bin = self.random.pick(&[
                    Var::X.at(self.counter(site)).into(),
                    self.counter(site) % LOCAL_LENGTH,
                    1.into(),
                ]);
                self.accumulation(site, Var::Bins.at(bin))
            }
            33..39 => self.scratch(site),
            39..46 => {
                if self.random.percent(60) {
                    self.wanted.push((Var::Factor, Sharing::First));
                }
                vec![self.store(site, Some(Var::Factor.into()))]
            }
            46..51 => vec![
                Stmt::Declare(Var::Local, Type::Long, Some(self.value(site))),
                self.store(site, Some(Var::Local.into())),
            ],
            51..56 if site.depth > 0 => self.through_index(site),
            56..60 if site.depth > 0 => self.through_row(site),
            60..62 if site.has_threads && !site.has_lanes => {
                vec![update(Var::Out.at(Expr::ThreadNumber + 8), Op::Add, self.value(site))]
            }
            62..72 => self.call(site),
            72..76 if site.depth == 1 => self.induction(site),
            76..78 if site.depth == 1 => self.quotient(site),
            _ => vec![self.store(site, None)],
        }
    }

    fn temporary(&mut self, site: &Site) -> Block {
        self.want_copy(Var::Temp);
        let mut block = vec![assign(Var::Temp, self.value(site)), self.store(site, Some(Var::Temp.into()))];
        if self.slip() {
            block.reverse();
        } else if self.slip() || self.random.percent(10) {
            let otherwise =
                if self.random.percent(50) { vec![assign(Var::Temp, self.value(site))] } else { Vec::new() };
            block[0] = Stmt::If(self.condition(site), vec![block[0].clone()], otherwise);
        }
        block
    }

    fn scratch(&mut self, site: &Site) -> Block {
        self.want_copy(Var::Scratch);
        let filled = if self.slip() { LOCAL_LENGTH - 1 } else { LOCAL_LENGTH };
        let fill = assign(Var::Scratch.at(Var::Q), self.value(site) + Var::Q);
        let read = Var::Scratch.at(self.random.pick(&[0.into(), 3.into(), self.counter(site) % LOCAL_LENGTH]));
        vec![Loop::plain(count(Var::Q, filled.into()), vec![fill]).into(), self.store(site, Some(read.into()))]
    }

    pub(super) fn accumulation(&mut self, site: &Site, target: Place) -> Block {
        let value = self.value(site);
        let reducer = if self.slip() {
            self.random.pick(&[Reducer::By(Op::Add), Reducer::By(Op::Mul), Reducer::Max])
        } else {
            self.reducer
        };
        let statement = self.fold(target.clone(), reducer, value);
        let guard = if self.slip() { self.random.below(5) } else { self.guard };
        let may_lock = site.has_threads && !site.has_lanes;
        let mut block = vec![match (guard, statement) {
            (0, Stmt::Assign(assignment)) if may_lock && assignment.op.is_some() => Stmt::Atomic(assignment),
            (0 | 1, statement) if may_lock => Stmt::Critical(self.slip().then_some('y'), vec![statement]),
            (_, statement) => {
                let (Place::Scalar(var) | Place::Element(var, _) | Place::Matrix(var, ..) | Place::Next(var)) = target;
                self.wanted.push((var, Sharing::Reduction(self.reducer)));
                statement
            }
        }];
        if self.slip() {
            block.push(self.store(site, Some(target.into())));
        }
        block
    }

    /// One of the ways to write an update by a reduction's operator.
    pub(super) fn fold(&mut self, target: Place, reducer: Reducer, value: Expr) -> Stmt {
        let test = match reducer {
            Reducer::By(Op::Add) if self.random.percent(15) => return update(target, Op::Sub, value),
            Reducer::By(op) if self.random.percent(70) => return update(target, op, value),
            Reducer::By(op) if self.slip() => return assign(target.clone(), binary(Expr::from(target) * 2, op, value)),
            Reducer::By(op) => return assign(target.clone(), binary(value, op, target)),
            Reducer::Max => binary(value.clone(), Op::Greater, target.clone()),
            Reducer::Min => binary(value.clone(), Op::Less, target.clone()),
        };
        if self.random.percent(50) {
            Stmt::If(test, vec![assign(target, value)], Vec::new())
        } else {
            assign(target.clone(), Expr::Select(test.into(), value.into(), Box::new(target.into())))
        }
    }

    fn through_alias(&mut self, site: &Site) -> Block {
        if self.random.percent(25) {
            self.wanted.push((Var::Alias, Sharing::First));
        }
        let is_scalar = matches!(self.alias, Some(Place::Scalar(_)));
        let place = Var::Alias.at(if is_scalar { 0.into() } else { self.subscript(site, false) });
        if self.random.percent(if is_scalar { 20 } else { 50 }) {
            vec![assign(place, self.value(site))]
        } else {
            vec![self.store(site, Some(place.into()))]
        }
    }

    /// A subscript in a variable, which may be too narrow for it.
    fn through_index(&mut self, site: &Site) -> Block {
        let ty = self.random.pick(&[Type::Int, Type::Int, Type::Long, Type::Unsigned, Type::Short, Type::UnsignedChar]);
        let i = Expr::from(Var::I);
        let value = self.random.pick(&[i.clone(), i.clone() + 1, i.clone() * 64, i.clone() + 253, i + Var::K]);
        vec![Stmt::Declare(Var::Index, ty, Some(value)), assign(Var::C.at(Var::Index), self.value(site))]
    }

    fn through_row(&mut self, site: &Site) -> Block {
        let start = if site.depth > 1 {
            Place::Matrix(Var::G, Box::new(Var::I.into()), Box::new(0.into()))
        } else {
            Var::C.at(Expr::from(Var::I) * 2)
        };
        let offset = if site.depth > 1 { Var::J.into() } else { Expr::from(if self.slip() { 2 } else { 1 }) };
        let value = self.value(site) + Var::Row.at(0);
        vec![Stmt::Declare(Var::Row, Type::Long, Some(Expr::Address(start))), assign(Var::Row.at(offset), value)]
    }

    fn ordered(&mut self, site: &Site) -> Stmt {
        let array = site.written[0];
        let neighbour = array.at(shifted(Var::I, self.random.pick(&[-1, -1, -2, 1])));
        let recurrence = match self.random.below(3) {
            0 => assign(Var::Out.at(7), Expr::from(Var::Out.at(7)) * 3 + self.value(site)),
            _ => update(array.at(Var::I), Op::Add, neighbour),
        };
        let block = if self.slip() { Stmt::Critical(None, vec![recurrence]) } else { Stmt::Ordered(vec![recurrence]) };
        if self.random.percent(15) { Stmt::If(self.condition(site), vec![block], Vec::new()) } else { block }
    }

    /// Writes an element, with a value that depends on `using`.
    pub(super) fn store(&mut self, site: &Site, using: Option<Expr>) -> Stmt {
        let (array, strays) = (self.random.pick(&site.written), self.random.percent(site.strays / 3));
        let target = self.element(site, array, strays);
        let value = using.into_iter().fold(self.value(site), |value, using| value + using);
        let assignment = Assignment { target, op: self.random.percent(25).then_some(Op::Add), value };
        if site.has_threads && !site.has_lanes && self.random.percent(if strays { 40 } else { 2 }) {
            return Stmt::Atomic(Assignment { value: Expr::from(Var::X.at(0)) + self.counter(site) + 1, ..assignment });
        }
        Stmt::Assign(assignment)
    }

    /// Differs from one iteration to the next, so that a wrong order shows in the result.
    pub(super) fn value(&mut self, site: &Site) -> Expr {
        let first = self.load(site);
        match self.random.below(4) {
            0 => first * 3 + self.load(site),
            1 => first * 2 + self.counter(site),
            _ => first + self.random.pick(&[1, 5, 11]),
        }
    }

    fn load(&mut self, site: &Site) -> Expr {
        let others = if site.depth > 1 { [Var::G, Var::H, Var::B] } else { [Var::A, Var::B, Var::C] };
        let array = self.random.pick(&[&others[..], &site.written[..1], &site.written].concat());
        let strays = self.random.percent(if site.written.contains(&array) { site.strays } else { 30 });
        self.element(site, array, strays).into()
    }

    fn element(&mut self, site: &Site, array: Var, strays: bool) -> Place {
        if !matches!(array, Var::G | Var::H) {
            return array.at(self.subscript(site, strays));
        }
        let mut counters = [Var::I, Var::J];
        if strays && self.random.percent(10) {
            counters.reverse();
        } else if site.depth > 2 && self.random.percent(25) {
            counters[self.random.below(2)] = Var::L;
        }
        let [row, column] =
            counters.map(|it| shifted(it, if strays { self.random.pick(&[-2, -1, -1, 0, 0, 1, 1]) } else { 0 }));
        Place::Matrix(array, row.into(), column.into())
    }

    fn subscript(&mut self, site: &Site, strays: bool) -> Expr {
        let i = Expr::from(Var::I);
        let home = match site.depth {
            0 => return self.random.pick(&[0.into(), 1.into(), 2.into(), Var::N.into(), shifted(Var::N, -1)]),
            1 if site.scale > 1 => i.clone() * site.scale,
            2.. if site.is_flat => i.clone() * Var::M + Var::J,
            _ => i.clone(),
        };
        if !strays {
            return home;
        }
        match self.random.below(16) {
            0 | 1 => home + Var::K,
            2 => home + Var::N,
            3 => shifted(Var::N, -1) - i,
            4 => self.random.pick(&[0.into(), Var::N.into(), binary(i.clone(), Op::Div, 2), i % 3]),
            5 => Var::X.at(i).into(),
            6 if site.depth > 1 => i + Var::J,
            _ => shifted(home, self.random.pick(&[-4, -3, -2, -1, -1, 1, 1, 2, 3])),
        }
    }

    /// A counter, or a constant outside all loops. It is never negative.
    fn counter(&self, site: &Site) -> Expr {
        [1.into(), Var::I.into(), Var::J.into()].into_iter().take(site.depth + 1).next_back().expect("one is taken")
    }

    pub(super) fn condition(&mut self, site: &Site) -> Expr {
        let counter = self.counter(site);
        match self.random.below(8) {
            0 | 1 => self.size_condition(),
            2 | 3 => binary(self.load(site), Op::Greater, 0),
            4 => binary(counter % 2, Op::Equal, self.random.pick(&[0, 1])),
            5 => binary(counter, Op::Equal, self.random.pick(&[0.into(), 2.into(), shifted(Var::N, -1)])),
            _ => binary(
                counter,
                self.random.pick(&[Op::Less, Op::AtLeast]),
                self.random.pick(&[2.into(), Expr::from(Var::K)]),
            ),
        }
    }
}
