//! Makes subscripts that are more than sums of counters: induction variables, moving pointers, quotients, steps that
//! are sizes, and work that the threads split by their numbers.

use super::bodies::Site;
use super::kinds::directed;
use super::{Generator, Taker, count, shifted};
use crate::language::*;

/// Runs a statement only where a size is positive.
fn if_positive(size: Var, statement: Stmt) -> Stmt {
    Stmt::If(binary(size, Op::Greater, 0), vec![statement], Vec::new())
}

impl Generator {
    fn off_by_one(&mut self) -> i64 {
        if self.slip() { self.random.pick(&[-1, 1]) } else { 0 }
    }

    /// Each iteration walks through a part of `d` of its own.
    pub(super) fn induction(&mut self, site: &Site) -> Block {
        let (length, step) = (self.random.pick(&[2.into(), 3.into(), Expr::from(Var::M)]), self.random.pick(&[1, 2]));
        let start = Expr::from(Var::I) * length.clone() * step;
        let value = self.value(site);
        let (declaration, mut body) = if self.random.percent(50) {
            let body = vec![assign(Var::D.at(Var::Index), value), update(Var::Index, Op::Add, step)];
            (Stmt::Declare(Var::Index, Type::Int, Some(start)), body)
        } else {
            let mut body = vec![assign(Place::Next(Var::Cursor), value)];
            body.extend((step > 1 || self.slip()).then(|| update(Var::Cursor, Op::Add, 1)));
            (Stmt::Declare(Var::Cursor, Type::Long, Some(Expr::Address(Var::D.at(start)))), body)
        };
        if self.random.percent(20) {
            body.reverse();
        }
        if self.random.percent(15) {
            body[0] = Stmt::If(self.condition(site), vec![body[0].clone()], Vec::new());
        }
        vec![declaration, Loop::plain(count(Var::Q, shifted(length, self.off_by_one())), body).into()]
    }

    pub(super) fn quotient(&mut self, site: &Site) -> Block {
        let (i, m) = (|| Expr::from(Var::I), || Expr::from(Var::M));
        let subscript = match self.random.below(6) {
            0 | 1 => i() / m() * shifted(m(), self.off_by_one()) + i() % m(),
            2 => i() % m() * Var::N + i() / m(),
            3 => (i() + m()) % shifted(Var::N, 1 + self.off_by_one().abs()),
            4 => i() / m(),
            _ => i() % m(),
        };
        let store = assign(Var::D.at(subscript), self.value(site));
        vec![if_positive(Var::M, if_positive(Var::N, store))]
    }

    /// A loop over blocks of `k`.
    pub(super) fn strided(&mut self) -> Stmt {
        let site = Site::new(self, 1, true, false, false);
        let body = if self.random.percent(60) {
            let end = shifted(Expr::from(Var::I) + Var::K, self.off_by_one());
            let store = update(Var::C.at(Var::Q), Op::Add, Expr::from(Var::B.at(Var::Q)) + Var::I);
            vec![Loop::plain(Header { start: Var::I.into(), ..count(Var::Q, end) }, vec![store]).into()]
        } else {
            self.body(&site)
        };
        let header = Header { step: Var::K.into(), ..count(Var::I, Var::N.into()) };
        let clauses = self.clauses(0, Taker::ForOrSections);
        if_positive(Var::K, directed(Kind::Plain, header, clauses, body).into())
    }

    pub(super) fn split_by_hand(&mut self) -> Block {
        let (own, all, n) = (|| Expr::ThreadNumber, || Expr::ThreadCount, || Expr::from(Var::N));
        let (site, slip) = (Site::new(self, 1, true, false, false), self.off_by_one());
        let (start, end, step) = match self.random.below(4) {
            0 if self.slip() => (own(), n(), 2.into()),
            0 | 1 => (own(), n(), shifted(all(), slip.abs())),
            2 => (own() * n() / all(), shifted((own() + 1) * n() / all(), slip), 1.into()),
            _ => {
                let chunk = self.random.pick(&[n() / all(), (n() + all() - 1) / all()]);
                (own() * chunk.clone(), shifted(own() * chunk.clone() + chunk, slip), 1.into())
            }
        };
        let nest = Loop::plain(Header { start, step, ..count(Var::I, end) }, vec![self.store(&site, None)]);
        std::iter::once(nest.into()).chain(self.random.percent(50).then_some(Stmt::Barrier)).collect()
    }

    pub(super) fn linear(&mut self) -> Block {
        let (is_simd, step) = (self.random.percent(40), self.random.pick(&[1, 2, 3, -1]));
        let site = Site::new(self, 1, !is_simd, is_simd, false);
        let mut body = vec![assign(Var::D.at(Var::Position), self.value(&site))];
        if self.random.percent(40) {
            let beside = shifted(Var::Position, self.random.pick(&[-1, 1, 2]));
            body.push(update(Var::D.at(beside), Op::Add, Var::I));
        }
        let mut advance = update(Var::Position, Op::Add, step + self.off_by_one());
        if self.slip() {
            advance = Stmt::If(self.condition(&site), vec![advance], Vec::new());
        }
        body.insert(self.random.below(body.len() + 1), advance);
        let header = Header { declares: Some(Type::Int), ..self.header(0, false) };
        let mut nest = directed(Kind::Plain, header, vec![(Var::Position, Sharing::Linear(step))], body);
        if let Some(directive) = nest.directive.as_mut().filter(|_| is_simd) {
            (directive.fork, directive.share, directive.simd) = (None, None, Some(Simd { safelen: None }));
        }
        let start = self.random.pick(&[0.into(), Expr::from(Var::K)]);
        let mut block = vec![Stmt::Declare(Var::Position, Type::Int, Some(start)), nest.into()];
        block.extend(self.random.percent(50).then(|| assign(Var::C.at(0), Var::Position)));
        block
    }
}
