//! Makes calls of helpers: from the body of a loop, and from a region whose worksharing constructs they hold.

use super::bodies::Site;
use super::{COUNTERS, Generator, count};
use crate::language::*;

impl Generator {
    pub(super) fn call(&mut self, site: &Site) -> Block {
        let mut arguments: Vec<_> = COUNTERS[..site.depth].iter().map(|&it| (it, Type::Int, it.into())).collect();
        if site.depth > 0 && self.slip() {
            arguments[0].2 = self.random.pick(&[Expr::from(Var::I) + 1, Expr::from(Var::I) / 2]);
        }
        let pointer = |to: Place| (Var::Cursor, Type::Long, Expr::Address(to));
        let (mut result, mut after) = (None, None);
        let mut body = match self.random.below(7) {
            0 => {
                // The helper changes only its own copy.
                arguments.push((Var::Factor, Type::Long, Var::Factor.into()));
                vec![update(Var::Factor, Op::Add, self.value(site)), self.store(site, Some(Var::Factor.into()))]
            }
            1 => {
                (result, after) = (Some(Var::Local), Some(Var::Local));
                vec![Stmt::Return(Some(self.value(site)))]
            }
            2 => {
                self.want_copy(Var::Temp);
                arguments.push(pointer(Var::Temp.into()));
                after = Some(Var::Temp);
                let op = self.slip().then_some(Op::Add);
                vec![Stmt::Assign(Assignment { target: Var::Cursor.at(0), op, value: self.value(site) })]
            }
            3 => {
                arguments.push(pointer(Var::Sum.into()));
                let value = self.value(site);
                let fold = self.fold(Var::Cursor.at(0), self.reducer, value);
                if self.guard < 2 && site.has_threads && !site.has_lanes {
                    vec![Stmt::Critical(self.slip().then_some('y'), vec![fold])]
                } else {
                    self.wanted.push((Var::Sum, Sharing::Reduction(self.reducer)));
                    vec![fold]
                }
            }
            4 if site.depth == 1 => {
                // A `return` ends the loop before it leaves this iteration's part.
                arguments.push(pointer(Var::D.at(Expr::from(Var::I) * 2)));
                let is_done = binary(Var::Q, Op::AtLeast, if self.slip() { 3 } else { 2 });
                let stop = Stmt::If(is_done, vec![Stmt::Return(None)], Vec::new());
                let (bound, store) = (self.random.pick(&[2, 2, 4]), assign(Var::Cursor.at(Var::Q), self.value(site)));
                vec![Loop::plain(count(Var::Q, bound.into()), vec![stop, store]).into()]
            }
            5 => self.call(site),
            _ => vec![self.store(site, None)],
        };
        if self.random.percent(30) {
            let leave = Stmt::Return(result.map(|_| self.value(site)));
            body.insert(0, Stmt::If(self.condition(site), vec![leave], Vec::new()));
        }
        // A helper that calls another has its own variables to pass on.
        for var in [Var::Sum, Var::Temp, Var::Factor] {
            if crate::print::mentions(&body, var) && arguments.iter().all(|it| it.0 != var) {
                body.insert(0, Stmt::Declare(var, Type::Long, Some(1.into())));
            }
        }
        let call = Stmt::Call(Call { arguments, body, result });
        std::iter::once(call).chain(after.map(|it| self.store(site, Some(it.into())))).collect()
    }

    /// An orphaned construct is judged for any caller, so this region puts no limit on the sizes or the team.
    pub(super) fn orphans(&mut self) -> Stmt {
        self.alias = None;
        self.private_in_region = Var::AUTOMATIC.to_vec();
        let (header, schedule) = (self.header(0, false), self.schedule());
        let mut region = Vec::new();
        for _ in 0..self.random.pick(&[1, 2, 2]) {
            let mut body = Vec::new();
            for _ in 0..self.random.pick(&[1, 1, 2]) {
                body.extend(self.step(&header, schedule));
            }
            if self.random.percent(15) {
                body.insert(0, Stmt::If(self.size_condition(), vec![Stmt::Return(None)], Vec::new()));
            }
            self.declare(&mut body);
            region.push(Stmt::Call(Call { arguments: Vec::new(), body, result: None }));
            region.extend(self.random.percent(20).then_some(Stmt::Barrier));
        }
        Stmt::Parallel(Fork { condition: None, threads: None }, Vec::new(), region)
    }
}
