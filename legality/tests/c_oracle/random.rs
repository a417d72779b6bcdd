//! Seeded choices, so that one number brings back a program and all its runs. The generator is SplitMix64.

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// A hash of two numbers that depends on their order.
pub fn mix(first: u64, second: u64) -> u64 {
    scramble(scramble(first.wrapping_add(GOLDEN_RATIO)) ^ second)
}

fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(scramble(seed))
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(GOLDEN_RATIO);
        (scramble(self.0) % end as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for end in (1..items.len()).rev() {
            items.swap(end, self.below(end + 1));
        }
    }
}
