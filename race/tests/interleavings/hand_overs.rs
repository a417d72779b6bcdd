//! Random hand-overs of data by a flag or a counter.

use crate::common::dice::Dice;
use crate::kernel::{Kernel, Step};
use race::{Action, Semantics};

impl Kernel {
    /// A hand-over of data by a flag or a counter, with flaws and with other steps in between.
    pub fn random(dice: &mut Dice) -> Kernel {
        let is_strict = dice.one_in(3);
        let mut kernel =
            Kernel { instances: if is_strict { 2 } else { dice.int(2..=3) }, is_strict, ..Kernel::default() };
        let last = kernel.instances - 1;
        let consumers = dice.pick(&[[1, 1], [1, last], [0, last]]);
        kernel.add(dice, Action::Store, 0, [0, 0]);
        kernel.add_noise(dice);
        let way = dice.below(4);
        let mut wanted = 1;
        if way == 0 {
            kernel.add(dice, Action::Add, 4, [0, last]).value = 1;
            wanted = dice.pick(&[last, last, 0]);
        } else {
            let action = dice.pick(&[Action::Exchange, Action::Max]);
            kernel.add(dice, action, 2, [0, 0]).value = 1;
            kernel.add_noise(dice);
            let poll =
                if is_strict { Action::Add } else { dice.pick(&[Action::Add, Action::Add, Action::CompareExchange]) };
            let step = kernel.add(dice, poll, 2, consumers);
            (step.compare, step.until) = (1, (way > 1).then_some(1..=1));
        }
        let reader = kernel.steps.len() - 1;
        kernel.add_noise(dice);
        let action = dice.pick(&[Action::Load, Action::Store]);
        kernel.add(dice, action, 0, consumers).only_if = (way < 2).then_some((reader, wanted));
        kernel.add_noise(dice);
        kernel
    }

    fn add(&mut self, dice: &mut Dice, action: Action, cell: usize, who: [i64; 2]) -> &mut Step {
        let flaws = !self.is_strict;
        let weak = [Semantics::Relaxed, Semantics::Acquire, Semantics::Release];
        self.steps.push(Step {
            who,
            value: if action == Action::Add { 0 } else { dice.int(0..=2) },
            compare: dice.int(0..=1),
            semantics: if flaws && dice.one_in(3) { dice.pick(&weak) } else { Semantics::AcquireRelease },
            is_cta: flaws && dice.one_in(12),
            is_fenced_from_earlier: !(flaws && dice.one_in(5)),
            ..Step::new(action, cell)
        });
        self.steps.last_mut().unwrap()
    }

    fn add_noise(&mut self, dice: &mut Dice) {
        if !dice.one_in(2) {
            return;
        }
        let one = dice.int(0..=self.instances - 1);
        let who = dice.pick(&[[one, one], [one, one], [0, self.instances - 1]]);
        let is_source =
            |it: &Step| it.is_atomic() && it.only_if.is_none() && it.who[0] <= who[0] && who[1] <= it.who[1];
        let source = self.steps.iter().rposition(is_source).filter(|_| dice.one_in(2));
        let flag = 2 + dice.below(2);
        let strict = [Action::Exchange, Action::Max, Action::Min, Action::Add];
        let (action, cell) = match dice.below(if self.is_strict { 3 } else { 5 }) {
            0 => (dice.pick(&[Action::Load, Action::Store]), dice.below(2)),
            1 | 2 => (dice.pick(&strict), flag),
            3 => (Action::CompareExchange, flag),
            _ => (dice.pick(&[Action::Load, Action::Store, Action::Xor]), dice.pick(&[flag, 4])),
        };
        let step = self.add(dice, action, cell, who);
        step.only_if = source.map(|source| (source, dice.int(0..=1)));
        if action == Action::Add && dice.one_in(2) {
            let wanted = dice.int(0..=1);
            step.until = Some(wanted..=wanted);
        }
    }
}
