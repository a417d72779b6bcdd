//! Seeded random choices. They are read off a tape that proptest makes, and shrinks after a failure.
//!
//! `OMEGA_TEST_SCALE=100` runs a hundred times as many cases, and `OMEGA_TEST_SEED=7` runs other ones.

use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngAlgorithm, TestError, TestRng, TestRunner};
use std::cell::RefCell;
use std::ops::RangeInclusive;

const TAPE: usize = 600;

/// Past the end of its tape, every choice is the first.
pub struct Dice(std::vec::IntoIter<u32>);

impl Dice {
    pub fn below(&mut self, count: usize) -> usize {
        ((u64::from(self.0.next().unwrap_or(0)) * count as u64) >> 32) as usize
    }

    pub fn int(&mut self, range: RangeInclusive<i64>) -> i64 {
        range.start() + self.below((range.end() - range.start() + 1) as usize) as i64
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn list<T>(&mut self, length: RangeInclusive<usize>, mut item: impl FnMut(&mut Dice) -> T) -> Vec<T> {
        (0..*length.start() + self.below(length.count())).map(|_| item(self)).collect()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (0..items.len()).for_each(|at| items.swap(at, at + self.below(items.len() - at)));
    }
}

fn setting(name: &str) -> u32 {
    std::env::var(name).map_or(1, |text| text.parse().expect("a whole number"))
}

/// Runs a test, which fails by panicking, on this many tapes.
pub fn for_all(cases: u32, test: impl FnMut(&mut Dice)) {
    let cases = cases * setting("OMEGA_TEST_SCALE");
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 4000, ..Config::default() };
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &setting("OMEGA_TEST_SEED").to_le_bytes().repeat(8));
    let test = RefCell::new(test);
    let outcome = TestRunner::new_with_rng(config, rng).run(&vec(any::<u32>(), TAPE), |tape| {
        test.borrow_mut()(&mut Dice(tape.into_iter()));
        Ok(())
    });
    if let Err(TestError::Fail(reason, _) | TestError::Abort(reason)) = outcome {
        panic!("the smallest failing case: {reason}");
    }
}

/// Counts the two answers that a generator leads to.
#[derive(Debug, Default)]
pub struct Tally([usize; 2]);

impl Tally {
    pub fn add(&mut self, answer: bool) {
        self.0[usize::from(answer)] += 1;
    }

    /// Fewer than one answer in fifty is yes.
    #[track_caller]
    #[allow(dead_code, reason = "not every crate's tests have answers that should be rare")]
    pub fn assert_rare(&self) {
        let [no, yes] = self.0;
        assert!(yes * 50 < no + yes, "{yes} of {} are too many", no + yes);
    }

    /// Each answer is at least a tenth of all.
    #[track_caller]
    pub fn assert_mixed(&self) {
        let [no, yes] = self.0;
        assert!(no.min(yes) * 10 > no + yes, "a lopsided generator: {no} no, {yes} yes");
    }
}

/// Every point of a box, in lexicographic order.
pub fn points(ranges: &[RangeInclusive<i64>]) -> Vec<Vec<i64>> {
    ranges.iter().fold(vec![Vec::new()], |prefixes, range| {
        prefixes.iter().flat_map(|prefix| range.clone().map(move |last| [&prefix[..], &[last]].concat())).collect()
    })
}
