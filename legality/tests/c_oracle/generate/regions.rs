//! Makes `parallel` regions: a few steps that pass values to each other, with or without barriers between them.
//!
//! The loops of one region mostly have the same bounds and schedule, since that is where `nowait` is delicate.

use super::bodies::Site;
use super::nests::Plan;
use super::{Generator, Taker};
use crate::language::*;

impl Generator {
    pub(super) fn region(&mut self) -> Stmt {
        let candidates = [Var::Sum, Var::Temp, Var::Factor, Var::Scratch, Var::Bins, Var::I, Var::J, Var::L];
        self.private_in_region = candidates.into_iter().filter(|_| self.random.percent(35)).collect();
        let schedule = if self.random.percent(35) {
            Schedule::Static(self.random.pick(&[None, Some(2)]))
        } else {
            self.schedule()
        };
        let (header, since) = (self.header(0, false), self.wanted.len());
        let mut body = Vec::new();
        for _ in 0..self.random.pick(&[1, 2, 2, 2, 3, 3]) {
            body.extend(self.step(&header, schedule));
        }
        if self.random.percent(12) {
            let value = if self.random.percent(30) {
                Expr::ThreadNumber
            } else {
                self.random.pick(&[Var::A.at(1), Var::X.at(1)]).into()
            };
            body.insert(0, Stmt::Declare(Var::Own, Type::Long, Some(value)));
            let site = Site::new(self, 1, true, false, false);
            let mut nest = Loop::plain(header, vec![self.store(&site, Some(Var::Own.into()))]);
            let share = Some(Share { schedule, nowait: false, ordered: false });
            nest.directive =
                Some(Directive { kind: Kind::Plain, fork: None, share, simd: None, collapse: 1, clauses: Vec::new() });
            body.push(nest.into());
        } else if self.random.percent(12) {
            body = vec![Loop::plain(super::count(Var::Round, 2.into()), body).into()];
        }
        let clauses = self.clauses(since, Taker::Parallel);
        self.private_in_region.clear();
        Stmt::Parallel(self.fork(), clauses, body)
    }

    pub(super) fn step(&mut self, header: &Header, schedule: Schedule) -> Block {
        let (since, nowait) = (self.wanted.len(), self.random.percent(35));
        let step = match self.random.below(100) {
            0..55 => {
                let schedule = if self.slip() { self.schedule() } else { schedule };
                let header = Some(if self.random.percent(15) { self.header(0, false) } else { header.clone() });
                let share = Some(Share { schedule, nowait, ordered: self.random.percent(5) });
                let simd =
                    (share.is_some_and(|it| !it.ordered) && self.random.percent(6)).then_some(Simd { safelen: None });
                self.nest(Plan { fork: None, share, simd, transforms: 4, header })
            }
            55..67 => {
                let blocks = vec![self.task()];
                Stmt::Single(Tasks { clauses: self.clauses(since, Taker::Single), nowait, blocks })
            }
            67..75 => {
                let blocks = (0..self.random.pick(&[2, 2, 3])).map(|_| self.task()).collect();
                Stmt::Sections(Tasks { clauses: self.clauses(since, Taker::ForOrSections), nowait, blocks })
            }
            75..83 => Stmt::Masked(self.task()),
            83..86 => {
                Stmt::If(binary(Expr::ThreadNumber, Op::Equal, self.random.pick(&[0, 0, 1])), self.task(), Vec::new())
            }
            86..91 => return self.split_by_hand(),
            _ => return self.on_every_thread(),
        };
        let is_open = nowait || matches!(step, Stmt::Masked(_) | Stmt::If(..));
        let step = if self.random.percent(8) { Stmt::If(self.size_condition(), vec![step], Vec::new()) } else { step };
        if is_open && self.random.percent(35) { vec![step, Stmt::Barrier] } else { vec![step] }
    }

    /// Work for one thread.
    fn task(&mut self) -> Block {
        let site = Site::new(self, 0, false, false, false);
        match self.random.below(10) {
            0 | 1 => vec![assign(Var::Factor, self.value(&site))],
            2 => vec![assign(Var::Sum, self.value(&site))],
            3 => vec![self.store(&site, Some(Var::Sum.into()))],
            4 | 5 => vec![self.nest(Plan::default())],
            _ => self.body(&site),
        }
    }

    fn on_every_thread(&mut self) -> Block {
        let site = Site::new(self, 0, true, false, false);
        let own = |offset: i64| Var::Out.at(Expr::ThreadNumber + (8 + offset));
        match self.random.below(10) {
            0..4 => self.accumulation(&site, Var::Sum.into()),
            4..7 => vec![assign(own(0), self.value(&site))],
            7 | 8 => {
                let mut exchange = vec![
                    assign(own(0), self.value(&site)),
                    Stmt::Barrier,
                    assign(Var::C.at(Expr::ThreadNumber), own(1)),
                ];
                if self.slip() {
                    exchange.remove(1);
                }
                exchange
            }
            _ => vec![self.store(&site, None)],
        }
    }
}
