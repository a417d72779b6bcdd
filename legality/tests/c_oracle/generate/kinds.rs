//! Makes loops under `teams distribute`, `loop`, `taskloop` and `ordered(n)`, and those that use `threadprivate`.

use super::bodies::Site;
use super::{COUNTERS, Generator, Taker, count, shifted};
use crate::language::*;
use crate::print::mentions;

/// A loop under a directive that makes its own team, and has only these clauses.
pub fn directed(kind: Kind, header: Header, clauses: Vec<Clause>, body: Block) -> Loop {
    let fork = Some(Fork { condition: None, threads: None });
    let share = Some(Share { schedule: Schedule::Default, nowait: false, ordered: matches!(kind, Kind::Doacross(_)) });
    Loop {
        directive: Some(Directive { kind, fork, share, simd: None, collapse: 1, clauses }),
        ..Loop::plain(header, body)
    }
}

impl Generator {
    /// One loop or two, with a body and clauses that this kind of directive allows.
    pub(super) fn nest_of(&mut self, kind: Kind, header: Header, depth: usize) -> Loop {
        // Like lanes, these may not take locks or ask for their thread.
        let is_restricted = kind.is_loop() || kind == Kind::Distribute;
        let (site, since) = (Site::new(self, depth, true, is_restricted, false), self.wanted.len());
        let mut body = self.body(&site);
        while kind == Kind::Taskloop && mentions(&body, "omp_get_thread_num") {
            self.wanted.truncate(since);
            body = self.body(&site);
        }
        if depth > 1 {
            if self.has_outer_counters {
                self.want_copy(Var::J);
            }
            body = vec![Loop::plain(self.header(1, false), body).into()];
        }
        let mut clauses = self.clauses(since, Taker::ForSimd);
        if kind.is_loop() {
            // On `loop`, only a counter may be lastprivate, and nothing firstprivate.
            clauses.retain(|it| it.1 != Sharing::First);
            clauses.iter_mut().filter(|it| it.1 == Sharing::Last).for_each(|it| it.1 = Sharing::Private);
        }
        let mut nest = directed(kind, header, clauses, body);
        let directive = nest.directive.as_mut().expect("it has just got one");
        if matches!(kind, Kind::ParallelLoop | Kind::DistributeParallelFor) {
            directive.fork = Some(self.fork());
        }
        if depth > 1 && !kind.is_loop() && self.random.percent(35) {
            directive.collapse = 2;
        }
        nest
    }

    fn any_nest_of(&mut self, kind: Kind) -> Loop {
        let (header, depth) = (self.header(0, false), self.random.pick(&[1, 1, 2]));
        self.nest_of(kind, header, depth)
    }

    pub(super) fn concurrent_nest(&mut self) -> Stmt {
        use Kind::*;
        let kind = self.random.pick(&[
            Distribute,
            DistributeParallelFor,
            DistributeParallelFor,
            ParallelLoop,
            TeamsLoop,
            ThreadLoop,
        ]);
        self.any_nest_of(kind).into()
    }

    /// Alone, or in a region in which one thread makes the tasks.
    pub(super) fn taskloop(&mut self) -> Stmt {
        let mut nest = self.any_nest_of(Kind::Taskloop);
        let clauses = &mut nest.directive.as_mut().expect("it has a directive").clauses;
        let is_unlisted = |&var: &Var| mentions(&nest.body, var) && clauses.iter().all(|it| it.0 != var);
        let mut unlisted: Vec<_> =
            [Var::Sum, Var::Temp, Var::Factor, Var::Bins].into_iter().filter(is_unlisted).collect();
        if self.random.percent(35) {
            clauses.extend(unlisted.into_iter().filter(|_| self.random.percent(60)).map(|it| (it, Sharing::Shared)));
            return nest.into();
        }
        unlisted.retain(|_| self.random.percent(30));
        let single = Stmt::Single(Tasks { clauses: Vec::new(), nowait: false, blocks: vec![vec![nest.into()]] });
        let copies = unlisted.into_iter().map(|it| (it, Sharing::First)).collect();
        Stmt::Parallel(Fork { condition: None, threads: None }, copies, vec![single])
    }

    /// A recurrence or a wavefront, with a sink for each dependence.
    pub(super) fn doacross(&mut self) -> Stmt {
        // The interpreter tells the depth from the counters that are declared.
        let depth = if self.has_outer_counters { 2 } else { self.random.pick(&[1, 2, 2]) };
        let earlier = match depth {
            1 => vec![vec![-1], vec![-2], vec![-3]],
            _ => vec![vec![-1, 0], vec![0, -1], vec![-1, -1], vec![-1, 1], vec![-2, 0]],
        };
        let element = |offsets: &[i64]| match *offsets {
            [row, column] => Place::Matrix(Var::G, shifted(Var::I, row).into(), shifted(Var::J, column).into()),
            _ => Var::A.at(shifted(Var::I, offsets[0])),
        };
        let (mut body, mut value) = (Vec::new(), Expr::from(Var::B.at(Var::I)));
        for _ in 0..self.random.pick(&[1, 2, 2, 3]) {
            let (offsets, sign) = (self.random.pick(&earlier), self.random.pick(&[1, 1, 1, -1]));
            value = value * 3 + element(&offsets.iter().map(|it| it * sign).collect::<Vec<_>>());
            let sink = Stmt::Sink(if self.random.percent(20) { self.random.pick(&earlier) } else { offsets });
            body.push(if self.slip() { Stmt::If(self.size_condition(), vec![sink], Vec::new()) } else { sink });
        }
        body.push(assign(element(&[0, 0][..depth]), value));
        body.push(Stmt::Source);
        if self.slip() {
            let at = self.random.below(body.len() - 1);
            body.swap(at, at + 1);
        }
        let header = |level: usize| Header { start: 1.into(), ..count(COUNTERS[level], Var::SIZES[level].into()) };
        if depth > 1 {
            body = vec![Loop::plain(header(1), body).into()];
        }
        let mut nest = directed(Kind::Doacross(depth), header(0), Vec::new(), body);
        let directive = nest.directive.as_mut().expect("it has a directive");
        directive.collapse = if self.random.percent(25) { depth } else { 1 };
        directive.share = Some(Share { schedule: self.schedule(), nowait: false, ordered: true });
        nest.into()
    }

    pub(super) fn threadprivate(&mut self) -> Block {
        let site = Site::new(self, 1, true, false, false);
        let mut body = vec![self.store(&site, Some(Var::Kept.into()))];
        let is_scratch = self.random.percent(40);
        if is_scratch || self.slip() {
            let op = self.slip().then_some(Op::Add);
            let set = Stmt::Assign(Assignment { target: Var::Kept.into(), op, value: self.value(&site) });
            body.insert(usize::from(self.slip()), set);
        }
        let clauses =
            vec![(Var::Kept, Sharing::PerThread { copies_in: self.random.percent(if is_scratch { 20 } else { 70 }) })];
        let mut nest = directed(Kind::Plain, count(Var::I, Var::N.into()), Vec::new(), body);
        let directive = nest.directive.as_mut().expect("it has a directive");
        let construct = if self.random.percent(50) {
            (directive.fork, directive.clauses) = (Some(self.fork()), clauses);
            nest.into()
        } else {
            directive.fork = None;
            let set = assign(Var::Kept, Var::X.at(2));
            let first = match self.random.below(5) {
                0 | 1 => vec![set],
                2 => vec![Stmt::Masked(vec![set]), Stmt::Barrier],
                3 => vec![Stmt::Single(Tasks { clauses: Vec::new(), nowait: false, blocks: vec![vec![set]] })],
                _ => Vec::new(),
            };
            Stmt::Parallel(self.fork(), clauses, [first, vec![nest.into()]].concat())
        };
        let mut block = vec![Stmt::Declare(Var::Kept, Type::Long, Some(Expr::from(Var::X.at(1)) + 7)), construct];
        block.extend(self.random.percent(35).then(|| assign(Var::Out.at(7), Var::Kept)));
        block
    }
}
