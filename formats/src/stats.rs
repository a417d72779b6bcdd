//! What `--stats` adds to a result: the time, and the solver's steps.

use crate::options::Options;
use omega::{Counts, Solver};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::time::{Duration, Instant};

/// What the answer took, from the decoded problem on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Stats {
    nanos: u64,
    #[serde(default)]
    counts: CountsFile,
}

macro_rules! counts {
    ($($step:ident $words:literal),*) => {
        /// How often the solver took each step, abandoned tries included.
        #[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "PascalCase", default)]
        #[schemars(rename = "Counts")]
        struct CountsFile {
            $($step: u64),*
        }

        impl CountsFile {
            fn between(before: Counts, after: Counts) -> CountsFile {
                CountsFile { $($step: after.$step - before.$step),* }
            }

            fn in_words(self) -> Vec<String> {
                let taken = [$(($words, self.$step)),*].into_iter().filter(|(_, count)| *count > 0);
                taken.map(|(words, count)| format!("{words} {count}")).collect()
            }
        }
    };
}
counts!(
    mod_hat "mod-hat steps",
    exact_projections "exact projections",
    real_shadows "real shadows",
    dark_shadows "dark shadows",
    splinters "splinters",
    relaxations "relaxations",
    branches "branches",
    reductions "lattice reductions"
);

impl Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "took {:.1?}", Duration::from_nanos(self.nanos))?;
        let steps = self.counts.in_words();
        if steps.is_empty() { Ok(()) } else { write!(f, " ({})", steps.join(", ")) }
    }
}

/// Runs `work`, measuring it if the options ask.
pub(crate) fn timed<T>(
    options: &Options,
    solver: &mut Solver,
    work: impl FnOnce(&mut Solver) -> T,
) -> (T, Option<Stats>) {
    let start = options.stats.then(|| (solver.counts(), Instant::now()));
    let result = work(solver);
    let stats = |(before, start): (Counts, Instant)| Stats {
        nanos: start.elapsed().as_nanos() as u64,
        counts: CountsFile::between(before, solver.counts()),
    };
    (result, start.map(stats))
}
