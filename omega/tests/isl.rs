//! isl's notation: the meanings that isl gives to it, and texts that are too large.

#![cfg(all(feature = "sat", feature = "text"))]

use omega::{Formula, IslSet, Names, Outcome, Solver, Validity, Var};

/// Each meaning is the one that isl gives.
#[test]
fn sets_mean_what_they_mean_to_isl() {
    let table = [
        ("[i] : 2i mod 3 = 4", "i mod 3 = 2"),
        ("[i] : -i mod 3 = -1", "i mod 3 = 1"),
        ("[i] : -7 mod 3 = i", "i = 2"),
        ("[i] : 1 - 7 mod 3 = i", "i = 0"),
        ("[i] : -i // 2 = 3", "-6 <= i <= -5"),
        ("[i] : 3i // 2 = 3", "2 <= i <= 3"),
        ("[i] : i/2 = 3", "i = 6"),
        ("[i] : i/2 < 3", "i <= 4"),
        ("[i] : i/2 != 3/2", "i <= 1 or i >= 5"),
        ("[i] : [i/2] = 3", "6 <= i <= 7"),
        ("[i] : ceild(i, 2) = 3", "5 <= i <= 6"),
        ("[i] : i = 2^3", "i = 8"),
        ("[i = 0:5]", "0 <= i <= 5"),
        ("[i] : i >= 0, 5", "i >= 5"),
        ("[i] : i = 1; [j] : j = 2;", "1 <= i <= 2"),
        ("[i] : i > 0 implies i > 5", "i <= 0 or i > 5"),
        ("[i] : exists a, b : i = 4a + 6b", "i mod 2 = 0"),
        ("[i] : exists (a = floor(i/2) : a = 3)", "6 <= i <= 7"),
        ("[i] : exists (a = i/2 : a > 3)", "i mod 2 = 0 and i >= 8"),
        ("[i] : not exists a : i = 2a", "i mod 2 = 1"),
        ("[i] : (exists a : 2a = i) implies i > 0", "i mod 2 = 1 or i > 0"),
        ("F[S[i] -> [j]] -> [i'] : i < j < i' < 5", "i <= 2"),
        ("[_1, 5] : _1 = 0", "i = 0"),
    ];
    let (names, mut solver) = (Names::new(["i"]).unwrap(), Solver::default());
    for (text, meaning) in table {
        let set = IslSet::parse(&format!("{{ {text} }}")).unwrap_or_else(|error| panic!("{text}: {error}"));
        let first = solver.project(set.system(), &[Var::at(0)]).unwrap();
        assert_eq!(solver.equivalent(&first, &Formula::parse(meaning, &names).unwrap()), Validity::Holds, "{text}");
    }
}

#[test]
fn long_texts_and_shared_definitions_are_answered() {
    let doubling: Vec<String> = (0..60).map(|at| format!("a{} = min(a{at}, 2a{at} + 1)", at + 1)).collect();
    let conditions = [
        format!("{}a0 >= 1", "a0 + ".repeat(100_000)),
        format!("{}a0 >= 1", "a0 < 9 and ".repeat(100_000)),
        format!("{}a0 >= 1", "- ".repeat(100_000)),
        format!("exists ({} : a60 >= 1)", doubling.join(", ")),
    ];
    for condition in conditions {
        let set = IslSet::parse(&format!("{{ [a0] : {condition} }}")).unwrap();
        assert!(matches!(set.system().solve(), Outcome::Sat(model) if model[Var::at(0)] >= 1), "{condition:.40}");
    }
}

#[test]
fn texts_that_nest_or_swell_are_refused() {
    let names: Vec<String> = (0..5000).map(|at| format!("v{at}")).collect();
    let sum = names.join(" + ");
    let table = [
        ("(".repeat(100_000), "nested more than"),
        ("not ".repeat(100_000), "nested more than"),
        ("exists a : ".repeat(100_000), "nested more than"),
        (format!("v0{} = 1", " mod 7".repeat(100_000)), "nested more than"),
        (format!("v0 = {}", "7".repeat(1_000_000)), "digits"),
        ("v0 = 999^65535".into(), "digits"),
        (format!("({sum}){} = 1", " * 1".repeat(5000)), "too large"),
        (format!("exists (a = {sum} : {}a = 1)", "a + ".repeat(5000)), "too large"),
        (format!("{0} < {0}", names.join(", ")), "too large"),
    ];
    for (condition, cause) in table {
        let error = IslSet::parse(&format!("{{ [{}] : {condition} }}", names.join(", "))).unwrap_err();
        assert!(error.to_string().contains(cause), "{condition:.40}: {error}");
    }
}

#[test]
fn no_integer_is_no_name() {
    assert!(omega::IslSet::parse("{ [i] -> [NaN] }").unwrap_err().to_string().contains("no integer"));
    let [a, b] = [0, 1].map(omega::Var::at);
    assert_eq!(omega::IslSet::write(&true.into(), &["i", "i"], &[], &[a, b]), "{ [i, _1] }");
}
