//! A program that a user of release 0.1.0 could have written. It names every public item by its released path.
//!
//! This file is never edited to fit a change: if it stops compiling or passing, the change breaks users. So it
//! leaves out what may improve: the wording of errors, counts of steps, the choice among models, and what is refused
//! for being beyond affine arithmetic.

use omega::{
    Certified, Counts, Error, Formula, Int, Limits, Method, Model, Op, Optimum, Outcome, Proof, ProofError, ProofStep,
    Shared, Solver, Stop, System, Term, Validity, Var,
};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, atomic::AtomicBool};
use std::time::Duration;

/// Compiles only if each type has these traits, and those that every released type but `Session` has.
macro_rules! implements {
    ($($Type:ty),+ : $($bounds:tt)+) => {{
        fn has<T: Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static + $($bounds)+>() {}
        $(has::<$Type>();)+
    }};
}

fn point<const N: usize>(values: [i64; N]) -> [Int; N] {
    values.map(Int::from)
}

/// Pugh's example, which has rational points and no integer one.
fn pugh() -> System {
    let mut system = System::new();
    let [x, y] = system.vars(["x", "y"]);
    system.require((11 * x + 13 * y).within(27..=45));
    system.require((7 * x - 9 * y).within(-10..=4));
    system
}

/// Its only point is `x = 3, y = 2`.
fn coins() -> (System, [Var; 2]) {
    let mut system = System::default();
    let (x, y) = (system.var("x"), system.var(String::from("y")));
    system.require((3 * x + 5 * y).equals(19).and(x.at_least(0)).and(y.at_least(0)));
    (system, [x, y])
}

fn model_of(outcome: Outcome) -> Option<Model> {
    match outcome {
        Outcome::Sat(model) => Some(model),
        Outcome::Unsat => None,
        Outcome::Unknown(stop) => panic!("{stop}"),
    }
}

fn best<T>(optimum: Optimum<T>) -> Result<(T, Model), &'static str> {
    match optimum {
        Optimum::Attained(value, model) => Ok((value, model)),
        Optimum::Unbounded(Model { .. }) => Err("unbounded"),
        Optimum::Unsat => Err("unsat"),
        Optimum::Unknown(stop) => panic!("{stop}"),
    }
}

fn counterexample(validity: Validity) -> Option<Model> {
    match validity {
        Validity::Holds => None,
        Validity::Fails(model) => Some(model),
        Validity::Unknown(stop) => panic!("{stop}"),
    }
}

#[test]
fn traits() {
    implements!(Int: Clone + Default + Display + Ord + Hash + std::str::FromStr<Err = Error>);
    implements!(Var: Copy + Ord + Hash);
    implements!(Term, Formula: Clone + Default + Eq + Hash);
    implements!(Op, Shared<Op>, Shared<Formula>, Shared<Vec<Formula>>: Clone + Eq + Hash);
    implements!(Shared<Op>: Deref<Target = Op>);
    implements!(System, Limits: Clone + Default);
    implements!(Solver: Default);
    implements!(Method, Counts: Copy + Default + Eq);
    implements!(Outcome, Model, Certified, Optimum, Optimum<Vec<Int>>, Validity, Proof, ProofStep: Clone + Eq);
    implements!(Error, ProofError: Clone + Eq + std::error::Error);
    implements!(Stop: Copy + Eq + std::error::Error);
}

#[test]
fn integers() {
    const CONSTANTS: [Int; 2] = [Int::ZERO, Int::ONE];
    assert_eq!(CONSTANTS, [Int::default(), Int::from(&Int::ONE)]);
    let sevens = [7_i32.into(), 7_i64.into(), 7_i128.into(), 7_u32.into(), 7_u64.into(), 7_u128.into(), 7_usize.into()];
    assert!(sevens.iter().all(|n: &Int| *n == 7 && *n > 6 && *n < Int::from(8)));

    let long = Int::from(i64::MAX) * 4 + 3;
    assert_eq!((long.to_i64(), long.to_i128()), (None, Some(36893488147419103231)));
    assert_eq!(format!("{long} {long:?}"), "36893488147419103231 36893488147419103231");
    assert_eq!("36893488147419103231".parse(), Ok(long));
    assert!(matches!("1x".parse::<Int>(), Err(Error::NotAnInteger(text)) if text == "1x"));
    let digits: usize = Int::MAX_DIGITS + 1;
    assert_eq!("1".repeat(digits).parse::<Int>(), Err(Error::TooManyDigits(digits)));

    let [a, b] = point([-7, 2]);
    assert_eq!((a.is_zero(), a.signum(), a.abs(), a.gcd(&21.into())), (false, -1_i32, 7.into(), 7.into()));
    assert_eq!([a.div_floor(&b), a.mod_floor(&b), a.div_floor(&Int::ZERO)], [Some((-4).into()), Some(1.into()), None]);
    assert_eq!([-&a, -a.clone()], point([7, 7]));
    macro_rules! every_form {
        ($op:tt, $assign:tt, $expected:expr) => {
            let mut results = vec![&a $op &b, &a $op b.clone(), a.clone() $op &b, a.clone() $op b.clone()];
            results.extend([&a $op 2, a.clone() $op 2, a.clone(), a.clone(), a.clone()]);
            results[6] $assign &b;
            results[7] $assign b.clone();
            results[8] $assign 2;
            assert_eq!(results, point([$expected; 9]));
        };
    }
    every_form!(+, +=, -5);
    every_form!(-, -=, -9);
    every_form!(*, *=, -14);
}

#[test]
fn affine_terms() {
    let [i, j] = [0, 1].map(Var::at);
    let term = Term::affine([(j, 3), (i, 1), (i, 1)], -4);
    assert_eq!(term.vars(), [(i, Int::from(2)), (j, Int::from(3))]);
    assert_eq!((term.constant(), term.as_constant(), term.coefficient(j)), (&Int::from(-4), None, Int::from(3)));
    assert_eq!((j.index(), term.var_count(), term.variables(), term.ops().len()), (1, 2, vec![i, j], 0));
    assert_eq!(term.evaluate(&point([1, 2])), Some(4.into()));
    assert_eq!(term.named(&["i", "j"]).to_string(), "2i + 3j - 4");
    assert_eq!(term.substitute(|var| if var == i { j + 1 } else { var.into() }), 5 * j - 2);

    assert_eq!(term, 2 * i + j * 3 - 4);
    assert_eq!(term, [i * Int::from(2), j * &Int::from(3), (-4).into()].into_iter().sum());
    assert_eq!(i + j, [i, j].iter().sum::<Term>());
    assert_eq!([&term + &term, term.clone() + term.clone(), &term * 2, 2 * &term], [(); 4].map(|()| 2 * term.clone()));
    assert_eq!([-&term, -term.clone(), term.clone() * -1], [(); 3].map(|()| Term::ZERO - &term));
    assert_eq!([&term - &term, -i + i, i - i], [const { Term::ZERO }; 3]);
    assert_eq!((Term::from(&i), Term::from(&term)), (Term::from(i), term));
    let seven = Int::from(7);
    let words = [7_i32.into(), 7_i64.into(), 7_i128.into(), 7_u32.into(), 7_u64.into(), 7_usize.into()];
    let sevens = words.into_iter().chain([Term::from(&seven), Term::from(seven.clone())]);
    sevens.for_each(|term: Term| assert_eq!(term.as_constant(), Some(&seven)));
}

#[test]
fn operations() -> Result<(), Error> {
    let [i, j] = [0, 1].map(Var::at);
    let x = || Term::from(i);
    let choice = Term::select(i.at_least(0), i, j);
    let terms = [x().floor_div(4)?, x().ceil_div(4)?, x().modulo(4)?, x().min(j), x().max(j), choice];
    assert_eq!(terms.each_ref().map(|term| term.evaluate(&point([-5, 9]))), point([-2, -1, 3, -5, 9, 9]).map(Some));
    assert!(terms.iter().all(|term| term.size() > x().size()));
    let kinds = terms.map(|term| {
        let [(op, _)]: &[(Shared<Op>, Int)] = term.ops() else { panic!("{term:?}") };
        match &**op {
            Op::Floor(Term { .. }, divisor) => format!("floor {divisor}"),
            Op::Mod(Term { .. }, divisor) => format!("mod {divisor}"),
            Op::Min(terms) => format!("min {}", Vec::<Term>::len(terms)),
            Op::Max(terms) => format!("max {}", Vec::<Term>::len(terms)),
            Op::Select(Formula::Ge(_), Term { .. }, Term { .. }) => "select".into(),
            Op::TooDeep => "too deep".into(),
            _ => "other".into(),
        }
    });
    assert_eq!(kinds, ["floor 4", "floor 4", "mod 4", "min 2", "max 2", "select"]);
    assert_eq!(x().floor_div(0), Err(Error::Divisor(Int::ZERO)));
    const { assert!(Term::MAX_DEPTH >= 1000_usize) };
    Ok(())
}

/// An evaluator of the user's own, which must know every kind of formula.
fn holds(formula: &Formula, at: &[Int]) -> bool {
    match formula {
        Formula::Const(holds) => *holds,
        Formula::Ge(term) => term.evaluate(at).unwrap() >= 0,
        Formula::Eq(term) => term.evaluate(at).unwrap() == 0,
        Formula::Not(inner) => !holds(inner, at),
        Formula::And(parts) => parts.iter().all(|part| holds(part, at)),
        Formula::Or(parts) => parts.iter().any(|part| holds(part, at)),
    }
}

#[test]
fn formulas() {
    let ([i, j], at) = ([0, 1].map(Var::at), point([2, 3]));
    macro_rules! comparisons {
        ($x:expr) => {
            [
                ($x.at_least(j), false),
                ($x.at_most(j), true),
                ($x.greater_than(2), false),
                ($x.less_than(j + 0), true),
                ($x.equals(2), true),
                ($x.differs_from(2), false),
                ($x.within(0..=2), true),
            ]
        };
    }
    let (yes, no) = (|| i.equals(2), || j.at_most(0));
    let joined = [
        (Formula::default(), true),
        (Formula::from(false), false),
        (Formula::Ge(i - j), false),
        (Formula::all([yes(), no()]), false),
        (Formula::any(vec![yes(), no()]), true),
        (yes().and(no()), false),
        (yes().or(no()), true),
        (no().implies(yes()), true),
        (no().iff(yes()), false),
        (!yes(), false),
        (yes().substitute(|_| j.into()), false),
    ];
    for (formula, expected) in comparisons!(i).into_iter().chain(comparisons!(Term::from(i))).chain(joined) {
        assert_eq!((holds(&formula, &at), formula.evaluate(&at)), (expected, Some(expected)), "{formula:?}");
    }
    let either = i.less_than(0).or(i.at_least(j));
    assert_eq!(either.named(&["i".to_string(), "n".to_string()]).to_string(), "i <= -1 or i >= n");
    assert_eq!((either.var_count(), either.variables()), (2, vec![i, j]));
    assert!(either.size() > yes().size());
}

#[test]
fn systems() -> Result<(), Error> {
    let (mut system, [x, y]) = coins();
    let model = model_of(system.solve()).unwrap();
    assert_eq!((model.values(), &model[x], &model[y]), (&point([3, 2])[..], &3.into(), &2.into()));
    assert!(system.holds_at(model.values()) && !system.holds_at(&point([8, -1])));
    assert_eq!((system.var_count(), system.names()), (2, &["x".to_string(), "y".to_string()][..]));
    assert_eq!(system.rows().collect::<Vec<_>>(), [(3 * x + 5 * y).equals(19), x.at_least(0), y.at_least(0)]);
    assert_eq!(System::from(&system.formula()).solve(), Outcome::Sat(model));

    let contradictions: [fn(&mut System) -> _; 2] =
        [|system| system.push_ge(&[1, 0, -4]), |system| system.push_eq(&point([1, -1, 0]))];
    for contradict in contradictions {
        system.push();
        contradict(&mut system)?;
        assert_eq!(system.solve(), Outcome::Unsat);
        system.pop();
    }
    let refusal = system.push_ge(&[1_i64, 2]);
    assert_eq!(refusal, Err(Error::RowLength { expected: 3, found: 2 }));
    let z = system.fresh();
    system.push_sparse_eq([(z, Int::ONE), (x, (-2).into())], Int::ZERO);
    system.push_sparse_ge(vec![(z, Int::ONE)], (-6).into());
    assert_eq!(system.solve().decided().unwrap().unwrap()[z], 6);
    system.require(x.differs_from(3));
    assert_eq!(system.conditions(), [x.differs_from(3)]);
    system.clear();
    assert_eq!(system.var_count(), 0);
    assert_eq!(Outcome::from(Ok::<Option<Model>, Stop>(None)), Outcome::Unsat);
    Ok(())
}

#[test]
fn solvers() -> Result<(), Error> {
    assert_eq!(Method::default(), Method::Guarded);
    for method in [Method::Guarded, Method::Pure] {
        let mut solver = Solver::new(Limits::default()).method(method);
        assert_eq!(solver.counts(), Counts::default());
        assert_eq!(solver.solve(&pugh()), Outcome::Unsat);
        let Counts { mod_hat, exact_projections, real_shadows, dark_shadows, splinters, .. } = solver.counts();
        let Counts { relaxations, branches, reductions, .. } = solver.counts();
        let steps = [mod_hat, exact_projections, real_shadows, dark_shadows, splinters];
        assert!(steps.into_iter().chain([relaxations, branches, reductions]).sum::<u64>() > 0);
        assert_eq!(solver.solve_dense(2, &[1, -2, 0], &[1, 0, -1, -1, 0, 1])?, Outcome::Unsat);
        assert_eq!(model_of(solver.solve_dense(1, &[2, -6], &[])?).unwrap().values(), point([3]));
        assert!(matches!(solver.solve_dense(2, &[1], &[]), Err(Error::RowLength { expected: 3, found: 1 })));
    }
    Ok(())
}

#[test]
fn limits() {
    let spend = |limits: Limits| Solver::new(limits).question(|solver| solver.spend(1 << 30));
    assert_eq!(spend(Limits::default().memory(1 << 20)), Ok(()));
    assert_eq!(spend(Limits::default().steps(10)), Err(Stop::Steps));
    assert_eq!(spend(Limits::default().time(Duration::ZERO)), Err(Stop::Time));
    assert_eq!(spend(Limits::default().cancel(Arc::new(AtomicBool::new(true)))), Err(Stop::Cancelled));
    assert_eq!(Solver::default().within(Duration::ZERO, |solver| solver.spend(1 << 30)), Err(Stop::Time));
    assert_eq!(Solver::new(Limits::default().steps(0)).solve(&pugh()).decided(), Err(Stop::Steps));
    for stop in [Stop::Memory, Stop::Digits, Stop::Depth, Stop::Disjunction, Stop::Unverified] {
        assert!(!stop.to_string().is_empty());
    }
}

#[test]
fn proofs() -> Result<(), ProofError> {
    let (system, mut solver) = (pugh(), Solver::default());
    let answer: Certified = solver.prove(&system);
    assert_eq!(answer.outcome(), &Outcome::Unsat);
    let proof: &Proof = answer.proof().unwrap();
    let copy = proof.steps().iter().map(|step| match step {
        ProofStep::Sum(addends) => ProofStep::Sum(Vec::<(usize, Int)>::clone(addends)),
        ProofStep::Assume(row) => ProofStep::Assume(Vec::<Int>::clone(row)),
    });
    Proof::new(copy.collect()).check(&system)?;
    assert_eq!(proof.core(&system), [0, 1, 2, 3]);
    assert_eq!(solver.prove(&coins().0).proof(), None);

    assert_eq!(Proof::new(Vec::new()).check(&system), Err(ProofError::Unfinished));
    let wrong = Proof::new(vec![ProofStep::Sum(vec![(0, (-1).into())])]).check(&system);
    assert!(matches!(wrong, Err(ProofError::Step { step: 0, fault }) if !fault.is_empty()));
    Ok(())
}

#[test]
fn optima_and_validity() {
    let (mut system, mut solver) = (System::new(), Solver::default());
    let [x, y] = system.vars(["x", "y"]);
    system.require((3 * x).equals(7 * y + 1).and(y.at_least(0)));
    let (least, model): (Int, Model) = best(solver.minimize(&system, x)).unwrap();
    assert_eq!((least, model.values()), (5.into(), &point([5, 2])[..]));
    assert_eq!(best(solver.maximize(&system, -x)).unwrap().0, -5);
    assert_eq!(best(solver.maximize(&system, x + y)), Err("unbounded"));
    assert_eq!(best(solver.minimize(&pugh(), x)), Err("unsat"));
    assert_eq!(best(solver.lexmin(&system, &[y.into(), x.into()])).unwrap().0, point([2, 5]));

    assert_eq!(counterexample(solver.implies(&(2 * x).less_than(2 * y + 1), &x.at_most(y))), None);
    assert_eq!(counterexample(solver.equivalent(&x.at_least(0), &x.at_least(1))).unwrap()[x], 0);
}

#[cfg(feature = "sat")]
#[test]
fn disjunctions() -> Result<(), Stop> {
    let (mut system, mut solver) = (System::new(), Solver::default());
    let [x, y] = system.vars(["x", "y"]);
    system.require(x.equals(3 * y + 1).and(y.at_least(0)));
    let shadow: Formula = solver.project(&system, &[x])?;
    let gist: Formula = solver.gist(&x.within(0..=31).or(x.equals(32)), &x.at_least(1))?;
    for n in -9..40 {
        assert_eq!(holds(&shadow, &point([n])), n > 0 && n % 3 == 1);
        assert!(n < 1 || holds(&gist, &point([n])) == (n <= 32));
    }
    let core: Vec<usize> = solver.core(&system, &[y.at_most(1), x.differs_from(1), x.differs_from(4)])?.unwrap();
    assert_eq!(core, [0, 1, 2]);
    assert_eq!(solver.core(&system, &[x.differs_from(1)])?, None);
    Ok(())
}

#[cfg(feature = "text")]
mod text {
    use super::*;
    use omega::smtlib::{self, Doubt, Reply, Session};
    use omega::{IslSet, Names, Scope};

    #[test]
    fn traits() {
        implements!(Names: Clone + Default + Eq);
        implements!(IslSet: Clone);
        fn moves<T: Debug + Send + Unpin + UnwindSafe + 'static>() {}
        moves::<Session>();
        implements!(Reply: Clone + Eq + Display);
        implements!(Doubt: Copy + Eq + std::error::Error);
    }

    #[test]
    fn notation() -> Result<(), Error> {
        let mut names = Names::new(["i"])?;
        let (i, n) = (Var::at(0), names.push("N")?);
        assert_eq!((names.find("N"), names.iter().len(), names.iter().last()), (Ok(n), 2, Some("N")));
        assert!(matches!(names.push("i"), Err(Error::Name { name, fault }) if name == "i" && !fault.is_empty()));
        assert!(Names::unknown("key", "Wirte", ["Array", "Write"]).contains("Write"));

        assert_eq!(Term::parse("N - 2(i + 1)", &names)?, n - 2 * i - 2);
        assert_eq!(Term::parse_element("A[i][N + 1]", &names)?, ("A".to_string(), vec![i.into(), n + 1]));
        assert_eq!(Formula::parse("i < N", &names)?, i.less_than(n));
        let Err(Error::Syntax { line, column, message }) = Term::parse("i + k", &names) else { panic!() };
        assert_eq!((line, column, message.is_empty()), (1_usize, 5_usize, false));
        let system = System::parse(["x", "y"], "27 <= 11x + 13y <= 45 and -10 <= 7x - 9y <= 4")?;
        assert_eq!(system.solve(), Outcome::Unsat);
        Ok(())
    }

    #[test]
    fn scopes() -> Result<(), Error> {
        struct Least;
        impl Scope for Least {
            fn name(&mut self, name: &str) -> Result<Term, String> {
                Ok(name.len().into())
            }
        }
        assert_eq!(Term::parse("abc + 1", Least)?, 4.into());
        assert_eq!((&mut Least as &mut dyn Scope).name("ab"), Ok(2.into()));

        struct Whole;
        impl Scope for Whole {
            fn name(&mut self, _: &str) -> Result<Term, String> {
                Ok(Var::at(0).into())
            }
            fn product(&mut self, _: Term, _: Term) -> Result<Term, String> {
                Ok(Var::at(1).into())
            }
            fn division(&mut self, _: Term, _: Term) -> Result<(Term, Term), String> {
                Ok((Var::at(2).into(), Var::at(3).into()))
            }
            fn lookup(&mut self, _: &str, _: Vec<Term>) -> Result<Term, String> {
                Ok(Var::at(4).into())
            }
        }
        assert_eq!(Term::parse("a + a * b + floor(a / b) + (a mod b) + T[a]", Whole)?, (0..5).map(Var::at).sum());
        Ok(())
    }

    #[test]
    fn isl() -> Result<(), Error> {
        let set = IslSet::parse("[n] -> { [i] : 0 <= i < n <= 4 and exists (k : i = 4k + 3) }")?;
        let model = model_of(set.system().solve()).unwrap();
        let (&[n], &[i]) = (set.params(), set.dimensions(&model)) else { panic!() };
        assert_eq!([&model[n], &model[i]], point([4, 3]).each_ref());
        assert_eq!(IslSet::write(&i.less_than(n), &["n", "i"], &[n], &[i]), "[n] -> { [i] : n >= i + 1 }");
        Ok(())
    }

    #[test]
    fn scripts() -> Result<(), Box<dyn std::error::Error>> {
        let script = "(declare-const x Int) (assert (< 2 (- x) 4)) (check-sat) (get-value (x))";
        assert_eq!(Session::new(Solver::default()).run(script), [Reply::Sat, Reply::Text("((x (- 3)))".into())]);
        assert_eq!(model_of(smtlib::read(script)?.solve()).unwrap().values(), point([-3]));
        let written: Result<String, Stop> = smtlib::write(&pugh());
        assert_eq!(smtlib::read(&written?)?.solve(), Outcome::Unsat);

        let mut session = Session::new(Solver::default());
        session.feed("(declare-const x Int) (assert (= (* 2 x) 7)) (check-");
        assert_eq!(session.reply(), None);
        session.feed("sat) (check-sat) (get-info :reason-unknown) (assert y)");
        assert_eq!(session.reply(), Some(Reply::Unsat));
        let doubt = Doubt::Stopped(Stop::Time);
        let give_up = |_: &mut Solver, _: &System| Outcome::Unknown(Stop::Time);
        assert_eq!(session.reply_with(give_up), Some(Reply::Unknown(doubt)));
        assert_eq!(session.reply(), Some(Reply::Reason(doubt)));
        assert!(matches!(session.reply(), Some(Reply::Error(Error::Syntax { line: 1, .. }))));
        assert!(!session.is_finished());
        session.close();
        assert!(session.reply().is_none() && session.is_finished());

        let unsupported = Reply::Unsupported(Error::Divisor(Int::ZERO));
        let replies =
            [Reply::Success, Reply::Sat, Reply::Unsat, Reply::Unknown(Doubt::Refused { line: 1 }), unsupported];
        assert_eq!(replies.map(|reply| reply.to_string()), ["success", "sat", "unsat", "unknown", "unsupported"]);
        Ok(())
    }
}
