//! Calls helpers. Each call has parameters and variables of its own, so no other thread or lane shares them.

use super::statements::{Lane, Thread};
use crate::language::*;

impl Thread<'_> {
    pub async fn call(&mut self, call: &Call, lanes: &mut [Lane]) {
        let enter = |caller: &Lane| {
            let mut callee = *caller;
            self.declare(&mut callee, Var::Result, Type::Long, None);
            for (var, ty, argument) in &call.arguments {
                self.declare(&mut callee, *var, *ty, None);
                self.access(callee.address(*var, 0), Some(self.evaluate(argument, caller)), None);
            }
            callee
        };
        let (callees, earlier): (Vec<_>, _) = (lanes.iter().map(enter).collect(), self.returned.len());
        self.block(&call.body, callees.clone()).await;
        self.returned.truncate(earlier);
        if let Some(var) = call.result {
            lanes.iter_mut().zip(callees).for_each(|(lane, callee)| lane.bind(var, callee.object(Var::Result)));
        }
    }

    pub fn give_back(&mut self, value: Option<&Expr>, lane: &Lane) {
        if let Some(value) = value {
            self.access(lane.address(Var::Result, 0), Some(self.evaluate(value, lane)), None);
        }
        self.returned.push(lane.object(Var::Result));
    }

    pub fn has_returned(&self, lane: &Lane) -> bool {
        lane.find(Var::Result).is_some_and(|it| self.returned.contains(&it))
    }
}
