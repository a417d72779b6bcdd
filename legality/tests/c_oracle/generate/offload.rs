//! Makes `target` constructs, which map what their loop reads to the device and what it writes back.

use super::{Generator, count, shifted};
use crate::language::*;
use crate::print::{mentions, text};

impl Generator {
    pub(super) fn target(&mut self) -> Stmt {
        self.alias = None;
        self.has_outer_counters = false;
        let kind = self.random.pick(&[
            Kind::Plain,
            Kind::Plain,
            Kind::DistributeParallelFor,
            Kind::Distribute,
            Kind::TeamsLoop,
        ]);
        let header = Header { start: self.random.pick(&[0, 0, 1]).into(), ..count(Var::I, Var::N.into()) };
        let mut nest = self.nest_of(kind, header, 1);
        // No section is known to be long enough for an element for each thread.
        while mentions(&nest.body, Var::Out) {
            nest = self.nest_of(kind, nest.header, 1);
        }
        if kind == Kind::Plain && self.random.percent(40) {
            nest.directive = None;
        }
        let is_combined = nest.directive.is_some() && self.random.percent(60);
        let lines = text(&nest.body);
        let mut maps = Vec::new();
        for var in [Var::A, Var::B, Var::C, Var::D, Var::X].into_iter().filter(|it| mentions(&nest.body, it)) {
            let is_written =
                matches!(var, Var::C | Var::D) || lines.lines().any(|it| it.trim().starts_with(&format!("{var}[")));
            let (mut to, mut from) = (!is_written || self.random.percent(80), is_written);
            if self.slip() {
                (to, from) = (self.random.percent(50), self.random.percent(50));
            }
            let n = Expr::from(Var::N);
            let length = self.random.pick(&[n.clone(), n.clone(), shifted(n.clone(), 1), n * 2 + 4, 64.into()]);
            if !self.random.percent(4) {
                maps.push(Map { var, section: Some((self.slip().into(), length)), to, from });
            }
        }
        for var in [Var::Sum, Var::Temp] {
            let is_listed = is_combined && nest.directive.iter().flat_map(|it| &it.clauses).any(|it| it.0 == var);
            if mentions(&nest.body, var) && !is_listed && self.random.percent(70) {
                maps.push(Map { var, section: None, to: !self.slip(), from: !self.slip() });
            }
        }
        Stmt::Target(Target { maps, is_combined, nest: Box::new(nest) })
    }
}
