//! Reads bytes as an SMT-LIB script, runs it whole and in pieces, and checks its first answer.

use omega::smtlib::{self, Reply, Session};
use omega::{Limits, Outcome, Solver, Stop};

const DECLARATIONS: &str = "(declare-const x Int) (declare-const |y z| Int) (declare-const p Bool)
(define-fun f ((x Int) (q Bool)) Int (ite q x (- x)))";

/// `#` stands for an integer term, and `?` for a formula.
#[rustfmt::skip]
const COMMANDS: [&str; 16] = [
    "(assert ?)", "(assert ?)", "(assert ?)", "(assert ?)", "(assert ?)", "(assert (! ? :named n))", "(push 2)",
    "(push 1) (assert ?) (pop 1)", "(check-sat) (get-model) (get-value (# ?))", "(check-sat-assuming (? ?))",
    "(get-unsat-core)", "(define-fun g ((x Int)) Bool ?)", "; (\n", "(echo \"(\"\"\")", "(get-assertions)", "(assert ?)",
];
#[rustfmt::skip]
const TERMS: [&str; 16] = [
    "x", "|y z|", "x", "0", "1", "7", "18446744073709551616", "(+ # #)", "(- # #)", "(* 3 #)", "(div # (- 3))",
    "(mod # 4)", "(abs #)", "(ite ? # #)", "(f # ?)", "(let ((x #) (p ?)) #)",
];
#[rustfmt::skip]
const FORMULAS: [&str; 16] = [
    "p", "false", "(not ?)", "(not p)", "(and ? ?)", "(or ? ?)", "(=> ? ?)", "(xor ? ?)", "(= ? ?)", "(ite ? ? ?)",
    "(< # #)", "(>= # # #)", "(= # #)", "(> # #)", "(distinct # # #)", "((_ divisible 2) #)",
];

/// An ASCII byte is itself. Any other picks a phrase for the first gap, so that most scripts get far.
fn decode(bytes: &[u8]) -> String {
    let (mut script, mut pending) = (String::from(DECLARATIONS), Vec::new());
    for byte in bytes {
        while let Some(next) = pending.pop_if(|next| !matches!(next, '#' | '?')) {
            script.push(next);
        }
        if byte.is_ascii() {
            script.push(char::from(*byte));
        } else {
            let phrases = pending.pop().map_or(COMMANDS, |gap| if gap == '#' { TERMS } else { FORMULAS });
            pending.extend(phrases[usize::from(byte % 16)].chars().rev());
        }
    }
    script + &pending.iter().rev().collect::<String>().replace('#', "x").replace('?', "p") + "(check-sat)"
}

fn solver() -> Solver {
    Solver::new(Limits::default().steps(200_000))
}

/// The first check's answer, if the script is good so far and it was decided. Panics on a wrong reply.
pub fn run_and_check(bytes: &[u8]) -> Option<bool> {
    let script = decode(bytes);
    let replies = Session::new(solver()).run(&script);
    let (mut session, mut piecemeal) = (Session::new(solver()), Vec::new());
    for piece in script.split_inclusive(|_| true) {
        session.feed(piece);
        piecemeal.extend(std::iter::from_fn(|| session.reply()));
    }
    session.close();
    piecemeal.extend(std::iter::from_fn(|| session.reply()));
    // Stray text between commands is one error for each piece of it.
    let is_kept = |reply: &&Reply| !reply.to_string().contains("and a command");
    assert!(replies.iter().filter(is_kept).eq(piecemeal.iter().filter(is_kept)), "{script}");
    assert!(!replies.contains(&Reply::Unknown(smtlib::Doubt::Stopped(Stop::Unverified))), "{script}");

    let written = smtlib::write(&smtlib::read(&script).ok()?).unwrap();
    let first = replies.iter().find(|reply| matches!(reply, Reply::Sat | Reply::Unsat | Reply::Unknown(_)))?;
    match (first, solver().solve(&smtlib::read(&written).unwrap())) {
        (Reply::Sat, Outcome::Sat(_)) => Some(true),
        (Reply::Unsat, Outcome::Unsat) => Some(false),
        (Reply::Unknown(_), _) | (_, Outcome::Unknown(_)) => None,
        (first, second) => panic!("{first}, then {second:?}: {script}\n{written}"),
    }
}
