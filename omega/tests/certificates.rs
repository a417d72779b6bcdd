//! Certificates of formulas: every refutation has one, the checker's own rules are true, and altered ones are rejected.

#![cfg(all(feature = "sat", feature = "text"))]

mod common;

use common::dice::{Dice, Tally, for_all, points};
use common::expr::{Cond, Expr};
use common::general::{Claim, quotient};
use common::{in_box, text};
use omega::{Certificate, Definition, Evidence, Formula, Inference, Law, Rounding, Solver, System, Term, Var};

const REACH: i64 = 3;

fn linear(dice: &mut Dice, vars: usize) -> Claim {
    Claim::Linear(Cond::All(dice.list(2..=5, |dice| Cond::random(dice, vars, 2, true))))
}

fn has_point(claim: &Claim, vars: usize) -> bool {
    points(&vec![-REACH..=REACH; vars]).iter().any(|point| claim.holds(point))
}

#[test]
fn each_formula_without_a_point_has_a_certificate() {
    let (mut solver, mut tally) = (Solver::default(), Tally::default());
    for_all(1500, |dice| {
        let vars = 1 + dice.below(3);
        let claim = linear(dice, vars);
        let system = in_box(vars, REACH, claim.formula());
        match (solver.certify(&system), has_point(&claim, vars)) {
            (Evidence::Unsat(certificate), false) => {
                assert_eq!(certificate.check(&system), Ok(()), "{}", text(&system))
            }
            (Evidence::Sat(_), true) => {}
            other => panic!("{other:?}: {}", text(&system)),
        }
        tally.add(has_point(&claim, vars));
    });
    tally.assert_mixed();
}

#[test]
fn a_wide_choice_has_its_point_or_a_certificate() {
    let x = Var::at(0);
    let evens = Formula::any((0..400).map(|half| x.within(2 * half..=2 * half)));
    for (range, point) in
        [(0..=1, Some(0)), (401..=403, Some(402)), (797..=900, Some(798)), (401..=401, None), (799..=900, None)]
    {
        let mut system = System::from(&evens);
        system.require(x.within(range));
        match (Solver::default().certify(&system), point) {
            (Evidence::Sat(model), Some(point)) => assert_eq!(model[x], point),
            (Evidence::Unsat(certificate), None) => assert_eq!(certificate.check(&system), Ok(())),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn each_optimum_has_a_certificate_or_a_ray() {
    let (mut solver, mut tally) = (Solver::default(), Tally::default());
    for_all(600, |dice| {
        let (system, goal) =
            (System::from(&Cond::random(dice, 2, 2, true).formula()), Expr::random(dice, 2, 2, true).term());
        match solver.certify_minimum(&system, &goal) {
            Evidence::Least(least, model, certificate) => {
                assert_eq!(goal.evaluate(model.values()).as_ref(), Some(&least));
                assert_eq!(certificate.check_bound(&system, &goal, &least), Ok(()));
                assert!(certificate.check_bound(&system, &goal, &(least + 1)).is_err(), "{}", text(&system));
                tally.add(true);
            }
            Evidence::Unbounded(_, ray) => {
                assert!(ray.check(&system, &goal).is_ok() && ray.check(&system, &-&goal).is_err());
                let at =
                    |t: i64| Vec::from_iter(ray.start.iter().zip(&ray.direction).map(|(start, step)| start + step * t));
                assert!(
                    system.holds_at(&at(1000)) && goal.evaluate(&at(1001)) < goal.evaluate(&at(1000)),
                    "{}",
                    text(&system)
                );
                tally.add(false);
            }
            other => assert!(matches!(other, Evidence::Unsat(_)), "{other:?}: {}", text(&system)),
        }
    });
    tally.assert_mixed();
}

/// Changes one number, literal or step.
fn alter(dice: &mut Dice, certificate: &mut Certificate) {
    let Certificate { definitions, laws, steps, .. } = certificate;
    let (by, place) = (dice.pick(&[1, -1, 2, -5]), dice.below(1 << 16));
    let (definition, step) = (place % definitions.len(), place % steps.len());
    match (dice.below(3), &mut definitions[definition], &mut steps[step]) {
        (0, Definition::Holds(term) | Definition::Quotient(term, ..) | Definition::Select(_, term, _), _) => {
            *term = &*term + by
        }
        (0, Definition::All(parts), _) => drop(parts.pop()),
        (1, _, Inference::Given(literal)) => *literal = -*literal,
        (1, _, Inference::Gate(clause) | Inference::Case(clause, _) | Inference::Chain(clause, _)) => {
            clause.pop();
        }
        _ if let Some(Law::Signs(term, _) | Law::Zero(term, _)) = laws.get_mut(place % 8) => *term = &*term + by,
        _ => drop(steps.remove(step)),
    }
}

/// No certificate may pass for a system that has a point, however near it comes to a true one.
#[test]
fn nothing_certifies_a_system_with_a_point() {
    let (mut solver, mut tried, mut rejected) = (Solver::default(), 0, Tally::default());
    for_all(500, |dice| {
        let part = |dice: &mut Dice| {
            if dice.one_in(2) { Claim::with_products(dice, 2) } else { Claim::Linear(Cond::random(dice, 2, 2, true)) }
        };
        let mut parts = dice.list(3..=3, part);
        let whole = in_box(2, REACH, Claim::All(parts.clone()).formula());
        let Evidence::Unsat(certificate) = solver.certify(&whole) else { return };
        while !has_point(&Claim::All(parts.clone()), 2) {
            parts.pop();
        }
        let weaker = in_box(2, REACH, Claim::All(parts).formula());
        assert!(certificate.check(&weaker).is_err(), "{}", text(&weaker));
        for _ in 0..10 {
            let mut altered = certificate.clone();
            alter(dice, &mut altered);
            assert!(altered.check(&weaker).is_err(), "{altered:?}: {}", text(&weaker));
            rejected.add(altered.check(&whole).is_ok() && altered != certificate && altered.steps.len() > 20);
            tried += 1;
        }
    });
    assert!(tried > 1000);
    rejected.assert_rare();
}

/// Whether the checker takes `claim >= 0` as given by the definitions and laws alone, with numbers for variables 0 and 1.
fn accepts(point: [i64; 2], mut definitions: Vec<Definition>, laws: Vec<Law>, claim: Term) -> bool {
    definitions.push(Definition::Holds(claim));
    let fix = |term: &Term| {
        term.substitute(|var| {
            point.get(var.index()).map_or_else(|| Var::at(var.index() - 2).into(), |it| Term::from(*it))
        })
    };
    let fixed = definitions.iter().map(|definition| match definition {
        Definition::Holds(term) => Definition::Holds(fix(term)),
        Definition::Quotient(a, b, rounding) => Definition::Quotient(fix(a), fix(b), *rounding),
        other => other.clone(),
    });
    let laws = laws.iter().map(|law| match law {
        Law::Signs(p, q) => Law::Signs(fix(p), fix(q)),
        Law::Zero(p, q) => Law::Zero(fix(p), fix(q)),
        other => other.clone(),
    });
    let certificate = Certificate::new(0, fixed.collect(), laws.collect(), vec![Inference::Given(1)]);
    certificate.check(&System::new()) == Err(omega::ProofError::Unfinished)
}

#[test]
fn the_checker_is_given_only_truths_on_all_small_integers() {
    let [p, q, result] = [0, 1, 2].map(|at| Term::from(Var::at(at)));
    for point in points(&[-7..=7, -7..=7]).into_iter().map(|point| [point[0], point[1]]) {
        // A false law or fact would be a false constant among the givens, and then anything would be given.
        for law in [Law::Signs(p.clone(), q.clone()), Law::Zero(p.clone(), q.clone())] {
            assert!(!accepts(point, Vec::new(), vec![law], (-1).into()), "{point:?}");
        }
        for rounding in [Rounding::Down, Rounding::Euclid] {
            let (definition, value) =
                (Definition::Quotient(p.clone(), q.clone(), rounding), quotient(point[0], point[1], rounding));
            for (claim, holds) in [(&result - value, true), (-&result + value, true), (&result - value - 1, false)] {
                assert_eq!(
                    accepts(point, vec![definition.clone()], Vec::new(), claim),
                    holds,
                    "{point:?} {rounding:?}"
                );
            }
        }
    }
}

#[test]
fn each_law_that_the_solver_uses_holds_on_all_small_integers() {
    let (mut solver, mut count) = (Solver::default(), 0);
    for_all(150, |dice| {
        let Evidence::Unsat(certificate) = solver.certify(&in_box(2, REACH, Claim::with_products(dice, 2).formula()))
        else {
            return;
        };
        count += certificate.laws.len();
        for point in points(&[-5..=5, -5..=5]) {
            let (mut values, mut truths) = (common::ints(&point), Vec::<bool>::new());
            for definition in &certificate.definitions {
                let (value, holds) = (
                    |term: &Term| term.evaluate(&values).unwrap(),
                    |it: &i64| truths[it.unsigned_abs() as usize - 1] == (*it > 0),
                );
                match definition {
                    Definition::Holds(term) => truths.push(value(term) >= 0),
                    Definition::All(parts) => truths.push(parts.iter().all(holds)),
                    Definition::Quotient(a, b, rounding) => {
                        values.push(quotient(value(a).to_i64().unwrap(), value(b).to_i64().unwrap(), *rounding).into());
                    }
                    Definition::Max(options) => values.push(options.iter().map(value).max().unwrap()),
                    Definition::Select(condition, a, b) => values.push(value(if holds(condition) { a } else { b })),
                    Definition::Product(factors) => {
                        values.push(factors.iter().fold(omega::Int::ONE, |all, it| all * value(&it.into())))
                    }
                    other => panic!("{other:?}"),
                }
            }
            // Outside the box, or where the claim fails, a `Given` of the problem's may be false. No other step may be first.
            let holds = |it: &i64| truths[it.unsigned_abs() as usize - 1] == (*it > 0);
            let false_givens = certificate
                .steps
                .iter()
                .filter_map(|step| if let Inference::Given(it) = step { Some(*it) } else { None });
            for literal in false_givens.filter(|it| !holds(it)) {
                let alone = Certificate::new(
                    2,
                    certificate.definitions.clone(),
                    certificate.laws.clone(),
                    vec![Inference::Given(literal)],
                );
                assert_ne!(
                    alone.check(&System::from(&Formula::from(true))),
                    Err(omega::ProofError::Unfinished),
                    "{alone:?}"
                );
            }
        }
    });
    assert!(count > 50, "{count}");
}
