//! Pins the disjuncts of some schedules, and their rows, choices and cases.
//!
//! `pinned.txt` is what release 0.1.0 makes of them. It is never edited to fit a change: a difference means that saved
//! certificates would fail to verify.

use super::Lowered;
use crate::certify::disjunct::Disjunct;
use crate::model::{Access, AffineSchedule, Candidate, Error, Nest, Program, Schedule};
use omega::{Formula, Term, Var};

/// Prints a formula by its structure, so that the pin does not follow the solver's notation.
fn spell(formula: &Formula) -> String {
    let list = |parts: &[Formula]| parts.iter().map(spell).collect::<Vec<_>>().join(", ");
    let affine = |term: &Term| {
        assert!(term.ops().is_empty());
        let summands = term.vars().iter().map(|(var, coefficient)| format!("{coefficient}x{} ", var.index()));
        summands.chain([term.constant().to_string()]).collect::<String>()
    };
    match formula {
        Formula::Const(value) => value.to_string(),
        Formula::Ge(term) => format!("{} >=", affine(term)),
        Formula::Eq(term) => format!("{} =", affine(term)),
        Formula::Not(inner) => format!("not({})", spell(inner)),
        Formula::And(parts) => format!("all({})", list(parts)),
        Formula::Or(parts) => format!("any({})", list(parts)),
    }
}

/// The rows, and then those of each case of the choices from `first` on.
fn describe(lowered: &mut Lowered, first: usize, indent: &str, lines: &mut Vec<String>) {
    assert!(lowered.system.conditions().is_empty());
    let rows: Vec<String> = lowered.system.rows().map(|row| spell(&row)).collect();
    lines.push(format!("{indent}{} variables: {}", lowered.system.var_count(), rows.join(", ")));
    let count = lowered.choices.len();
    for choice in first..count {
        for (number, case) in lowered.cases(choice).unwrap().iter().enumerate() {
            lines.push(format!("{indent}choice {choice}, case {number}: {}", spell(case)));
            if matches!(case, Formula::And(_)) {
                lowered.within(case, |inner| describe(inner, count, &format!("{indent}  "), lines));
            }
        }
    }
}

/// Programs and schedules that between them have each kind of breach, operation and condition.
fn examples() -> Result<Vec<(&'static str, Program, AffineSchedule)>, Error> {
    let nest = Nest::new([0..=3, 1..=5]).access(Access::write("A").index([5, 1], 2)).program()?;
    let tiled = Schedule::tiled([2, 3]).keys(&nest)?.into_owned();

    let builder = Program::builder(["N"]).assume("N >= 2");
    let builder = builder.statement("first", [""; 0]).order(["0"]).writes("B[0][floor(N / 2)]");
    let builder = builder.statement("fill", ["i"]).domain("0 <= i < floor(N / 2)").order(["1", "i"]).writes("B[0][i]");
    let builder = builder.statement("use", ["i", "j"]).domain("0 <= i < N and j = 2*i").order(["1", "i"]);
    let statements = builder.reads("B[0][j + 1]").reads("C[i]").build()?;
    let fused = AffineSchedule::new(&statements).order("first", ["3"])?.order("fill", ["i", "1"])?;
    let fused = fused.order("use", ["i - 1", "1"])?.parallel([0]);

    let (n, i) = (Var::at(0), Var::at(1));
    let builder = Program::builder(["N"]).statement("S", ["i"]).order(["i"]).writes("A[min(i, N)]");
    let builder = builder.domain("i != 3 and not (i < 0 or i > 99) and (i < N or (i mod 2 = 0 and i != 8))");
    let choices = builder.domain(!i.within(20..=30)).build()?;
    let key =
        [Term::select(i.equals(n), Term::from(i).max(5), -i), Term::from(i).floor_div(2).unwrap().modulo(3).unwrap()];
    let selected = AffineSchedule::new(&choices).order("S", key)?;

    Ok(vec![("a tiled nest", nest, tiled), ("fused statements", statements, fused), ("choices", choices, selected)])
}

#[test]
fn disjuncts_and_rows_are_as_released() -> Result<(), Error> {
    let (mut lines, mut lowered) = (Vec::new(), Lowered::default());
    for (name, program, schedule) in examples()? {
        lines.push(format!("# {name}"));
        for dependence in Disjunct::dependences(&program) {
            for disjunct in [dependence].into_iter().chain(dependence.breaches(&schedule)) {
                let Disjunct { src, dst, level, breach } = disjunct;
                let [src, dst] = [src, dst].map(|site| format!("{}.{}", site.statement, site.reference));
                lines.push(format!("{src} to {dst}, level {level}, {breach:?}"));
                lowered.load(&program, &schedule, disjunct);
                describe(&mut lowered, 0, "  ", &mut lines);
            }
        }
    }
    let pinned: Vec<&str> = include_str!("pinned.txt").lines().collect();
    for (number, (line, pinned)) in (1..).zip(lines.iter().zip(&pinned)) {
        assert_eq!(line, pinned, "line {number}");
    }
    assert_eq!(lines.len(), pinned.len());
    Ok(())
}

#[test]
fn only_recent_operations_are_shared() -> Result<(), Error> {
    let variables = |between: i64| {
        let floor = |divisor: i64| Term::from(Var::at(0)).floor_div(divisor).unwrap().at_least(1);
        let bounds = (2..3 + between).map(floor);
        let builder = bounds.fold(Program::builder(["N"]), |builder, bound| builder.assume(bound));
        let program = builder.statement("S", ["i"]).domain("i < floor(N / 2)").order(["i"]).writes("A[0]").build()?;
        let mut lowered = Lowered::default();
        lowered.load(&program, &AffineSchedule::original(&program), Disjunct::dependences(&program).next().unwrap());
        Ok(lowered.system.var_count())
    };
    // `N`, `i` and `i'`; the assumption's quotients; the source's, unless it is shared; and the target's.
    assert_eq!([variables(255)?, variables(256)?], [3 + 256 + 1, 3 + 257 + 2]);
    Ok(())
}
