//! Runs `target`, on a device that has its own memory or on one that shares the host's.
//!
//! A mapped copy starts as poison, and only `to` and `from` move values. With no clause, a scalar is firstprivate, a
//! local array goes both ways, and a pointer is taken to be one that the device can use as it is.

use super::statements::{Lane, Thread};
use crate::language::*;
use crate::print::mentions;

impl Thread<'_> {
    pub async fn target(&mut self, target: &Target, host: Lane) {
        if self.machine.is_plain {
            return self.nest(&target.nest, &[host]).await;
        }
        let (mut maps, mut copied) = (target.maps.clone(), Vec::new());
        let combined = target.nest.directive.iter().filter(|_| target.is_combined).flat_map(|it| &it.clauses);
        let is_unlisted = |&var: &Var| host.find(var).is_some() && target.maps.iter().all(|it| it.var != var);
        for var in Var::AUTOMATIC.into_iter().filter(is_unlisted) {
            // On a combined directive, these clauses imply a map, and `firstprivate` holds for the `target` too.
            let sharing = combined.clone().find(|it| it.0 == var).map(|it| it.1);
            let comes_back = sharing.is_some_and(|it| it.copies_out() || matches!(it, Sharing::Reduction(_)));
            if comes_back || var.is_local_array() && sharing.is_none() && mentions(&target.nest.body, var) {
                maps.push(Map { var, section: None, to: true, from: true });
            } else {
                copied.push((var, Sharing::First));
            }
        }
        if self.machine.random.borrow_mut().percent(15) {
            maps.clear();
        }

        let mut device = self.copy_in(&copied, host, None);
        let range = |map: &Map| match &map.section {
            Some((start, length)) => *start..start + self.evaluate(length, &host).number,
            None => 0..map.var.length(),
        };
        let ranges: Vec<_> = maps.iter().map(range).collect();
        for (map, range) in maps.iter().zip(&ranges) {
            let copy = self.machine.memory.borrow_mut().allocate_section(host.object(map.var), range.start, range.end);
            device.bind(map.var, copy);
            self.transfer(map.var, range.clone().filter(|_| map.to), host, device);
        }
        self.nest(&target.nest, &[device]).await;
        for (map, range) in maps.iter().zip(ranges) {
            self.transfer(map.var, range.filter(|_| map.from), device, host);
        }
    }

    fn transfer(&self, var: Var, offsets: impl Iterator<Item = i64>, from: Lane, to: Lane) {
        for offset in offsets.take_while(|_| !self.machine.is_exhausted()) {
            self.access(to.address(var, offset), Some(self.access(from.address(var, offset), None, None)), None);
        }
    }
}
