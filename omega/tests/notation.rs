//! The notation: what texts mean, where errors point, and that printed text reads back.

#![cfg(feature = "text")]

mod common;

use common::dice::for_all;
use common::expr::{Cond, Expr};
use common::ints;
use omega::{Error, Formula, Names, Term};

const NAMES: [&str; 3] = ["i", "N", "θ"];

fn names() -> Names {
    Names::new(NAMES).unwrap()
}

#[test]
fn printed_terms_and_formulas_read_back_with_the_same_meaning() {
    for_all(2000, |dice| {
        let (expr, cond) = (Expr::random(dice, 3, 3, true), Cond::random(dice, 3, 3, true));
        let texts = [expr.term().named(&NAMES).to_string(), cond.formula().named(&NAMES).to_string()];
        let term = Term::parse(&texts[0], &names()).unwrap_or_else(|error| panic!("{}: {error}", texts[0]));
        let formula = Formula::parse(&texts[1], &names()).unwrap_or_else(|error| panic!("{}: {error}", texts[1]));
        for point in dice.list(8..=8, |dice| dice.list(3..=3, |dice| dice.int(-5..=5))) {
            assert_eq!(term.evaluate(&ints(&point)), Some(expr.value(&point).into()), "{} at {point:?}", texts[0]);
            assert_eq!(formula.evaluate(&ints(&point)), Some(cond.holds(&point)), "{} at {point:?}", texts[1]);
        }
    });
}

#[test]
fn terms_have_their_usual_values() {
    let table = [
        ("3*i + i*3 + 3i", -63),
        ("N - θ - 1", 7),
        ("N - (θ - 1)", 9),
        ("2(i + 1)", -12),
        ("- -i", -7),
        ("N * -2", -20),
        ("floor(i / 2)", -4),
        ("ceil(i / 2)", -3),
        ("floor(-i / 2)", 3),
        ("floor(3i / 4)", -6),
        ("floor((i + 1) / 4)", -2),
        ("i mod 3", 2),
        ("N + i mod 3", 12),
        ("N - i mod 3", 8),
        ("(2i) mod 3", 1),
        ("2(i mod 3)", 4),
        ("min(i, N, θ)", -7),
        ("max(i, 1, θ)", 2),
    ];
    for (text, value) in table {
        assert_eq!(Term::parse(text, &names()).unwrap().evaluate(&ints(&[-7, 10, 2])), Some(value.into()), "{text}");
    }
}

#[test]
fn conditions_chain_and_bind_as_usual() {
    let table = [
        ("i < θ <= N", true),
        ("0 <= i < N", false),
        ("i < N > θ", true),
        ("θ = 2 and θ == 2", true),
        ("θ != 2", false),
        ("true or false and false", true),
        ("(true or false) and false", false),
        ("not false and false", false),
        ("not i < 0 or N > 0", true),
        ("!(i < 0) || N > 0 && θ > 2", false),
        ("(i + 1) < 0 and (i < 0)", true),
    ];
    for (text, holds) in table {
        assert_eq!(Formula::parse(text, &names()).unwrap().evaluate(&ints(&[-7, 10, 2])), Some(holds), "{text}");
    }
}

#[test]
fn errors_name_the_column_and_the_cause() {
    let deep = format!("{}i{} > 0", "(".repeat(5000), ")".repeat(5000));
    let table = [
        ("", 1, "expected a term"),
        ("i + 1", 6, "expected a comparison"),
        ("i <", 4, "expected a term"),
        ("(i < N", 7, "expected `)`"),
        ("i < N)", 6, "expected the end"),
        ("θ + n > 0", 5, "did you mean `N`"),
        ("exists (k i < k)", 11, "expected `:`"),
        ("i / 2 > 0", 3, "needs `floor"),
        ("floor(i / 0) > 0", 11, "positive constant"),
        ("i mod -2 > 0", 7, "positive constant"),
        ("floor(i + 1 / 2) > 0", 9, "needs parentheses"),
        ("2i mod 3 = 0", 4, "needs parentheses"),
        ("-i mod 3 = 0", 4, "needs parentheses"),
        ("i > 1.5", 6, "numbers are integers"),
        ("flor(i / 2) > 0", 1, "did you mean `floor`"),
        ("A[i] > 0", 1, "not affine"),
        ("(i < N) + 1 > 0", 1, "found a condition"),
        (&deep, 202, "nested more than"),
    ];
    for (text, expected, cause) in table {
        match Formula::parse(text, &names()) {
            Err(Error::Syntax { line: 1, column, message }) if column == expected && message.contains(cause) => {}
            other => panic!("{text:.40}: {other:?}"),
        }
    }
}

#[test]
fn names_that_would_not_read_back_are_refused() {
    for list in [["i", "i"], ["i", "mod"], ["i", "2j"], ["i", ""], ["i", "a b"]] {
        assert!(matches!(Names::new(list), Err(Error::Name { name, .. }) if name == list[1]), "{list:?}");
    }
}

#[test]
fn nested_choices_are_read_once() {
    let names = omega::Names::new(["x"]).unwrap();
    let text = (0..60).fold("x".to_owned(), |inner, at| format!("min(x > {at} ? {inner} : 0, 99)"));
    assert_eq!(omega::Term::parse(&text, &names).unwrap().evaluate(&[70.into()]), Some(70.into()));
}
