//! Reads bytes as a system of rows, solves it in every way, and checks each certificate.

use omega::{Int, Limits, Method, Outcome, Solver, Stop, System};

const STEPS: u64 = 100_000;
const MAX_ROWS: usize = 14;

/// Mostly small, and otherwise near a power of two at which a word size ends.
fn number(bytes: &mut impl Iterator<Item = u8>) -> Option<Int> {
    let mut signed = || bytes.next().map(|byte| i64::from(byte.cast_signed()));
    Some(match signed()? {
        small @ -96..=95 => (small / 6).into(),
        96.. => (signed()? * 256 + signed()?).into(),
        wide => {
            let bits = [20, 31, 32, 62, 63, 64, 126, 127][(wide & 7) as usize];
            Int::from(1_u128 << bits) * [1, -1, 3, -3][(wide >> 3 & 3) as usize] + signed()?
        }
    })
}

/// The number of variables, then for each row its kind and its numbers.
fn decode(bytes: &[u8]) -> System {
    let (mut bytes, mut system) = (bytes.iter().copied(), System::new());
    (0..=bytes.next().unwrap_or(0) % 7).for_each(|_| _ = system.fresh());
    for _ in 0..MAX_ROWS {
        let kind = bytes.next();
        let row: Option<Vec<Int>> = (0..=system.var_count()).map(|_| number(&mut bytes)).collect();
        let Some((kind, row)) = kind.zip(row) else { break };
        if kind % 8 == 7 { system.push_eq(&row) } else { system.push_ge(&row) }.unwrap();
        // A slab: the opposite row, a short way off.
        if (4..7).contains(&(kind % 8)) {
            let mut opposite: Vec<Int> = row.iter().map(|number| -number).collect();
            opposite[system.var_count()] += i64::from(kind / 8);
            system.push_ge(&opposite).unwrap();
        }
    }
    system
}

/// Whether the system has a point, if any method could tell. Panics on a wrong answer.
pub fn solve_and_check(bytes: &[u8]) -> Option<bool> {
    let system = decode(bytes);
    let mut answers = Vec::new();
    for method in [Method::Guarded, Method::Pure] {
        let mut solver = Solver::new(Limits::default().steps(STEPS)).method(method);
        let certified = solver.prove(&system);
        if *certified.outcome() == Outcome::Unsat {
            assert_eq!(certified.proof().map(|proof| proof.check(&system)), Some(Ok(())), "{method:?}: {system:?}");
        }
        for outcome in [certified.outcome(), &solver.solve(&system)] {
            match outcome {
                Outcome::Sat(model) => {
                    assert_eq!(system.formula().evaluate(model.values()), Some(true), "{method:?}: {system:?}");
                    answers.push(true);
                }
                Outcome::Unsat => answers.push(false),
                Outcome::Unknown(stop) => assert!(matches!(stop, Stop::Steps | Stop::Memory), "{stop}: {system:?}"),
            }
        }
    }
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}: {system:?}");
    answers.pop()
}
