//! Checks the verdicts on C against an oracle that shares no code with the reader.
//!
//! `generate` makes a program in a little `language`, and `print` writes it as C for the reader. `run` interprets it
//! under many schedules, from the OpenMP specification alone, and `compare` holds the verdicts against those runs.
//!
//! ```text
//! ORACLE_SEED=1000 ORACLE_COUNT=20000 cargo test -p legality --features c --test c_oracle -- --nocapture
//! ORACLE_DIR=out cargo test -p legality --features c --test c_oracle -- --ignored
//! ```
//!
//! `ORACLE_SHOW=Undecided` prints the programs with that [`Agreement`].
//! The second command writes C files that check the interpreter itself. Compile them with `-fopenmp -fwrapv`.
#![cfg(feature = "c")]

mod assumptions;
mod compare;
mod export;
mod generate;
mod language;
mod print;
mod random;
mod run;

use compare::Agreement;
use legality::c::{Ruling, Source};
use legality::omega::Solver;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const DEFAULT_COUNT: u64 = 300;
/// The percentage that must be legal, and that must be illegal. A reader that decides nothing is never wrong.
const FAIR_SHARE: u64 = 20;
const PROGRAMS_IN_A_FILE: usize = 100;

fn seeds() -> Range<u64> {
    let number =
        |name, default| std::env::var(name).map_or(default, |it| it.parse().expect("a seed or a count is a number"));
    let first = number("ORACLE_SEED", 0);
    first..first + number("ORACLE_COUNT", DEFAULT_COUNT)
}

#[test]
fn verdicts_agree_with_runs() {
    let mut agreements = BTreeMap::<Agreement, u64>::new();
    let mut obstacles = BTreeMap::<String, u64>::new();
    let mut wrong = Vec::new();
    for seed in seeds() {
        let program = generate::program(seed);
        let text = print::file(&program);
        let read = std::panic::catch_unwind(|| Source::new(&text).constructs(&[], &mut Solver::default()));
        let read = read.map_err(|_| "the reader panicked".to_string()).and_then(|it| it.map_err(|it| it.to_string()));
        let compared = read.and_then(|constructs| Ok((compare::compare(&program, &constructs, seed)?, constructs)));
        match compared {
            Ok((agreement, constructs)) => {
                *agreements.entry(agreement).or_default() += 1;
                if std::env::var("ORACLE_SHOW").is_ok_and(|it| it == format!("{agreement:?}")) {
                    println!(
                        "seed {seed}: {}\n{text}",
                        constructs.iter().map(|it| summary(&it.ruling)).collect::<String>()
                    );
                }
                let mut causes = BTreeSet::new();
                for construct in constructs.iter().filter(|it| agreement == Agreement::Undecided && !it.is_derived) {
                    if let Ruling::Undecided(found) = &construct.ruling {
                        causes.extend(found.iter().map(|it| without_quotes(&it.cause)));
                    }
                }
                causes.into_iter().for_each(|cause| *obstacles.entry(cause).or_default() += 1);
            }
            Err(complaint) => {
                println!("seed {seed}: {complaint}\n{text}");
                wrong.push(seed);
            }
        }
    }

    let count = seeds().count() as u64;
    for (agreement, &programs) in &agreements {
        println!("{programs:6} {:5.1}% {agreement:?}", 100.0 * programs as f64 / count as f64);
    }
    let mut obstacles: Vec<_> = obstacles.into_iter().collect();
    obstacles.sort_by_key(|it| std::cmp::Reverse(it.1));
    obstacles.iter().take(10).for_each(|(cause, programs)| println!("{programs:6} undecided: {cause}"));
    assert!(wrong.is_empty(), "{} of {count} verdicts are wrong, for the seeds {wrong:?}", wrong.len());
    if count >= DEFAULT_COUNT {
        for side in [Agreement::Legal, Agreement::Illegal] {
            assert!(100 * agreements.get(&side).unwrap_or(&0) >= FAIR_SHARE * count, "too few programs are {side:?}");
        }
    }
}

fn summary(ruling: &Ruling) -> String {
    match ruling {
        Ruling::Illegal(faults) => faults.iter().map(|it| format!("{} at {:?}. ", it.message, it.sizes)).collect(),
        Ruling::Undecided(obstacles) => obstacles.iter().map(|it| format!("{}. ", it.cause)).collect(),
        other => format!("{other:?}. "),
    }
}

/// Drops the code that a message quotes, so that like causes are counted together.
fn without_quotes(cause: &str) -> String {
    cause.split('`').step_by(2).collect::<Vec<_>>().join("…")
}

#[test]
#[ignore = "writes C files to ORACLE_DIR"]
fn write_programs() {
    let directory = std::path::PathBuf::from(std::env::var_os("ORACLE_DIR").expect("ORACLE_DIR names a directory"));
    std::fs::create_dir_all(&directory).unwrap();
    for first in seeds().step_by(PROGRAMS_IN_A_FILE) {
        let batch = first..seeds().end.min(first + PROGRAMS_IN_A_FILE as u64);
        std::fs::write(directory.join(format!("from_{first}.c")), export::file(batch)).unwrap();
    }
}
