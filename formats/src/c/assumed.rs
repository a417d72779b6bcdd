//! The user's conditions, over all readings of a file.
//!
//! `--assume "k >= 1"` may be about code under `#if _OPENMP >= 201307`. A reading without that code gets the other conditions,
//! and only a condition that suits no reading is an error.

use legality::Error;

/// For each of the user's conditions, why no reading could take it, if that is so.
pub type Unsuited = Vec<Option<Error>>;

pub struct Assumed<'a> {
    texts: &'a [String],
    readings: usize,
    refusals: Vec<Vec<Error>>,
}

impl Assumed<'_> {
    pub fn new(texts: &[String]) -> Assumed<'_> {
        Assumed { texts, readings: 0, refusals: texts.iter().map(|_| Vec::new()).collect() }
    }

    /// Does the work on one reading, with the conditions that suit it.
    pub fn apply<T>(&mut self, mut work: impl FnMut(&[String]) -> Result<T, Error>) -> Result<T, Error> {
        self.readings += 1;
        work(self.texts).or_else(|_| {
            let mut suited = Vec::new();
            for (text, refusals) in self.texts.iter().zip(&mut self.refusals) {
                match work(std::slice::from_ref(text)) {
                    Ok(_) => suited.push(text.clone()),
                    Err(error) => refusals.push(error),
                }
            }
            work(&suited)
        })
    }

    pub fn unsuited(self) -> Unsuited {
        self.refusals.into_iter().map(|errors| errors.into_iter().nth(self.readings.saturating_sub(1))).collect()
    }
}
