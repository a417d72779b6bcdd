//! Makes loop nests and the directives on them.
//!
//! Transformations are placed from the innermost loop outwards, with a count of the loops that the next directive may
//! take: those that are perfectly nested and in canonical form. Tile loops and unrolled copies are not.

use super::bodies::Site;
use super::{COUNTERS, Generator, Taker, shifted};
use crate::language::*;

/// What a nest is to carry.
#[derive(Clone, Default)]
pub struct Plan {
    pub fork: Option<Fork>,
    pub share: Option<Share>,
    pub simd: Option<Simd>,
    /// The chance of each further transformation, in percent.
    pub transforms: usize,
    /// The outermost loop, if it is to be like another.
    pub header: Option<Header>,
}

impl Generator {
    pub(super) fn parallel_nest(&mut self) -> Stmt {
        let share = Share { schedule: self.schedule(), nowait: false, ordered: self.random.percent(12) };
        let simd = (!share.ordered && self.random.percent(10)).then(|| self.simd());
        let fork = Some(self.fork());
        self.nest(Plan { fork, share: Some(share), simd, transforms: 12, header: None })
    }

    pub(super) fn simd_nest(&mut self) -> Stmt {
        let simd = Some(self.simd());
        self.nest(Plan { simd, transforms: 12, ..Plan::default() })
    }

    pub(super) fn transformed_nest(&mut self) -> Stmt {
        self.nest(Plan { transforms: 40, ..Plan::default() })
    }

    pub(super) fn schedule(&mut self) -> Schedule {
        let chunk = self.random.pick(&[None, None, Some(1), Some(2), Some(3)]);
        self.random.pick(&[Schedule::Default, Schedule::Default, Schedule::Static(chunk), Schedule::Dynamic(chunk)])
    }

    fn simd(&mut self) -> Simd {
        Simd { safelen: self.random.pick(&[None, None, Some(2), Some(3), Some(4)]) }
    }

    pub(super) fn nest(&mut self, mut plan: Plan) -> Stmt {
        let is_ordered = plan.share.is_some_and(|it| it.ordered);
        let has_directive = plan.share.is_some() || plan.simd.is_some();
        let depth = match () {
            () if is_ordered => 1,
            () if plan.transforms > 20 => self.random.pick(&[1, 2, 2, 2, 3]),
            () if plan.header.is_some() => self.random.pick(&[1, 1, 1, 1, 2]),
            () => self.random.pick(&[1, 1, 1, 2, 2, 2, 3]),
        };
        let is_triangular = depth > 1 && self.random.percent(15);
        let mut headers: Vec<_> = (0..depth).map(|level| self.header(level, is_triangular && level == 1)).collect();
        headers[0] = plan.header.take().unwrap_or_else(|| headers[0].clone());
        let has_inner_simd = depth > 1 && plan.simd.is_none() && self.random.percent(15);
        let has_lanes = plan.simd.is_some() || has_inner_simd;
        let site = Site::new(self, depth, plan.share.is_some(), has_lanes, is_ordered);

        let since = self.wanted.len();
        let mut body = self.body(&site);
        let mut available = 0;
        for (level, header) in headers.into_iter().enumerate().rev() {
            if self.has_outer_counters && (level > 0 || self.live.contains(&Var::I) || self.random.percent(40)) {
                self.want_copy(header.counter);
            }
            let mut nest = Loop::plain(header, body);
            available += 1;
            let is_outermost = level == 0;
            if has_inner_simd && level + 1 == depth {
                let (simd, clauses) = (Some(self.simd()), self.clauses(since, Taker::Simd));
                nest.directive =
                    Some(Directive { kind: Kind::Plain, fork: None, share: None, simd, collapse: 1, clauses });
                available = 0;
            } else if !is_ordered {
                // Only `collapse` may take a loop together with one whose bounds depend on it.
                let is_needed = is_outermost && !has_directive && plan.transforms > 0;
                let rectangular = if is_triangular && is_outermost { 1 } else { available };
                let left = self.transform(&mut nest, rectangular, plan.transforms, is_needed);
                if !nest.transforms.is_empty() {
                    available = if is_triangular && level == 1 { 0 } else { left };
                }
            }
            if is_outermost && has_directive {
                nest.directive = Some(self.directive(&plan, since, available, is_triangular));
            }
            body = vec![nest.into()];
            if level == 1 && self.random.percent(15) {
                self.surround(&mut body, &site);
                available = 0;
            }
        }
        body.remove(0)
    }

    /// Stacks transformations on a loop. Returns how many loops a directive above them may take.
    fn transform(&mut self, nest: &mut Loop, mut available: usize, chance: usize, is_needed: bool) -> usize {
        while nest.transforms.len() < 3 && (self.random.percent(chance) || is_needed && nest.transforms.is_empty()) {
            let transform = match self.random.below(10) {
                0..3 if available > 2 && self.random.percent(50) => {
                    Transform::Interchange(self.random.pick(&[[0, 2, 1], [1, 2, 0], [2, 0, 1], [2, 1, 0]]).to_vec())
                }
                0..3 if available > 1 => Transform::Interchange(vec![1, 0]),
                0..6 => {
                    available = available.min(self.random.pick(&[1, 2, 2, 3]));
                    Transform::Tile((0..available).map(|_| self.random.pick(&[1, 2, 2, 3, 4])).collect())
                }
                6..9 => Transform::Reverse,
                _ => {
                    available = 1;
                    Transform::Unroll(self.random.pick(&[2, 3]))
                }
            };
            nest.transforms.push(transform);
        }
        available
    }

    fn directive(&mut self, plan: &Plan, since: usize, available: usize, is_triangular: bool) -> Directive {
        let collapse = if self.random.percent(35) { available.min(self.random.pick(&[2, 2, 3])) } else { 1 };
        let mut share = plan.share;
        if let Some(share) = &mut share
            && is_triangular
            && collapse > 1
        {
            // A non-rectangular nest takes no `schedule` clause.
            share.schedule = Schedule::Default;
        }
        let taker = match (share, plan.simd) {
            (Some(_), Some(_)) => Taker::ForSimd,
            (Some(_), None) => Taker::ForOrSections,
            (None, _) => Taker::Simd,
        };
        Directive {
            kind: Kind::Plain,
            fork: plan.fork.clone(),
            share,
            simd: plan.simd,
            collapse,
            clauses: self.clauses(since, taker),
        }
    }

    pub(super) fn header(&mut self, level: usize, is_triangular: bool) -> Header {
        let mut low = Expr::from(self.random.pick(&[0, 0, 1, 1, 2]));
        let size = if level == 1 { Var::M } else { Var::N };
        let mut end = match self.random.below(12) {
            0 => self.random.pick(&[2, 4, 5]).into(),
            1 | 2 if level == 1 => self.random.pick(&[COLUMNS - 1, COLUMNS]).into(),
            _ if level == 2 => self.random.pick(&[3.into(), Var::K.into()]),
            3 | 4 => shifted(size, -1),
            _ => size.into(),
        };
        if is_triangular {
            let side = if self.random.percent(50) { &mut low } else { &mut end };
            *side = shifted(Var::I, self.random.pick(&[0, 1]));
        }
        // OpenMP restricts the strides of a non-rectangular nest, and asks for counters of one type.
        let stride = if is_triangular { 1 } else { self.random.pick(&[1, 1, 1, 1, 1, 2, 3]) };
        let (counter, mut ty) = (COUNTERS[level], Type::Int);
        let (start, test, bound, step) = match self.random.below(12) {
            0 | 1 if !is_triangular => (shifted(end, -1), Op::AtLeast, low, -stride),
            2 => (end, Op::Greater, low, -stride),
            3 => (low, Op::AtMost, end, stride),
            4 if level == 1 && !is_triangular => {
                ty = self.random.pick(&[Type::Unsigned, Type::Long]);
                (low, Op::Less, end, stride)
            }
            _ => (low, Op::Less, end, stride),
        };
        Header { counter, declares: (!self.has_outer_counters).then_some(ty), start, test, bound, step: step.into() }
    }
}
