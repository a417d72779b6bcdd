//! Each operation on relations, against the same operation on lists of points.

#![cfg(all(feature = "sat", feature = "text"))]

mod common;

use common::dice::{Dice, Tally, for_all, points};
use common::expr::Cond;
use omega::{Relation, Solver};
use std::collections::BTreeSet;

/// A tuple's name and its values.
type Tuple = (String, Vec<i64>);
/// The parameters `m` and `n`, and one tuple or two.
type Points = BTreeSet<([i64; 2], Vec<Tuple>)>;

const SHAPES: [(&str, usize); 4] = [("A", 1), ("A", 1), ("B", 1), ("A", 2)];

fn tuples(shapes: &[(&str, usize)], mut values: &[i64]) -> Vec<Tuple> {
    shapes.iter().map(|(name, len)| (name.to_string(), values.split_off(..*len).unwrap().to_vec())).collect()
}

/// A relation in a small box. It has one of the two parameters, so operands must be aligned by name.
fn random(dice: &mut Dice, arity: usize) -> (Relation, Points) {
    let (own, mut all) = (dice.below(2), Points::new());
    let pieces = dice.list(1..=3, |dice| {
        let shapes = dice.list(arity..=arity, |dice| dice.pick(&SHAPES));
        let mut names = ["i", "j", "k", "l"];
        dice.shuffle(&mut names);
        let names = [&[["m", "n"][own]], &names[..shapes.iter().map(|it| it.1).sum()]].concat();
        let condition = Cond::random(dice, names.len(), 1, false);
        for point in points(&vec![-1..=1; names.len()]).into_iter().filter(|point| condition.holds(point)) {
            for other in -1..=1 {
                let params = if own == 0 { [point[0], other] } else { [other, point[0]] };
                all.insert((params, tuples(&shapes, &point[1..])));
            }
        }
        let mut rest = &names[1..];
        let space = shapes.iter().map(|(name, len)| format!("{name}[{}]", rest.split_off(..*len).unwrap().join(", ")));
        let (space, formula) = (Vec::from_iter(space).join(" -> "), condition.formula());
        format!("{space} : -1 <= {} <= 1 and ({})", names.join(", "), formula.named(&names))
    });
    (Relation::parse(&format!("[{}] -> {{ {} }}", ["m", "n"][own], pieces.join("; "))).unwrap(), all)
}

/// The points of the relation as it is printed and read back, by evaluation.
fn listed(relation: &Relation) -> Points {
    let printed = Relation::parse(&relation.to_isl(&mut Solver::default()).unwrap()).unwrap();
    let mut all = Points::new();
    for (space, names, condition) in printed.parts() {
        let shapes = Vec::from_iter(space.iter().map(|tuple| (tuple.name(), tuple.dimensions())));
        for point in points(&[vec![-1..=1; 2], vec![-2..=2; names.len()]].concat()) {
            let values = printed.params().map(|name| point[usize::from(name == "n")]).chain(point[2..].to_vec());
            if condition.evaluate(&Vec::from_iter(values.map(Into::into))).unwrap() {
                all.insert(([point[0], point[1]], tuples(&shapes, &point[2..])));
            }
        }
    }
    all
}

fn mapped(all: &Points, change: impl Fn(&[Tuple]) -> Option<Vec<Tuple>>) -> Points {
    all.iter().filter_map(|(params, tuples)| Some((*params, change(tuples)?))).collect()
}

fn paired(first: &Points, second: &Points, join: impl Fn(&[Tuple], &[Tuple]) -> Option<Vec<Tuple>>) -> Points {
    let pairs = first.iter().flat_map(|a| second.iter().filter(move |b| a.0 == b.0).map(move |b| (a, b)));
    pairs.filter_map(|(a, b)| Some((a.0, join(&a.1, &b.1)?))).collect()
}

fn is_alike(a: &Tuple, b: &Tuple) -> bool {
    (&a.0, a.1.len()) == (&b.0, b.1.len())
}

#[test]
fn boolean_operations_and_comparisons() {
    let (mut subsets, solver) = (Tally::default(), &mut Solver::default());
    for_all(80, |dice| {
        let arity = 1 + dice.below(2);
        let ((a, xs), (b, ys)) = (random(dice, arity), random(dice, arity));
        assert_eq!(listed(&a.union(&b)), &xs | &ys);
        assert_eq!(listed(&a.intersection(&b)), &xs & &ys);
        assert_eq!(listed(&a.difference(&b)), &xs - &ys);
        assert_eq!(a.intersection(&b).is_empty(solver), Ok(xs.is_disjoint(&ys)));
        // Each operand bounds only its own parameter.
        let sets = "[m, n] -> { A[i] : -1 <= m, n <= 1; B[i] : -1 <= m, n <= 1; A[i, j] : -1 <= m, n <= 1 }";
        let sets = Relation::parse(sets).unwrap();
        let [a, b] = [a, b].map(|it| if arity == 1 { it.intersection(&sets) } else { it.restrict_domain(&sets) });
        assert_eq!(a.is_subset(&b, solver), Ok(xs.is_subset(&ys)));
        assert_eq!(a.union(&b).is_equal(&b, solver), Ok(xs.is_subset(&ys)));
        subsets.add(xs.is_subset(&ys));
    });
    subsets.assert_mixed();
}

#[test]
fn operations_on_one_relation() {
    for_all(60, |dice| {
        let (a, xs) = random(dice, 2);
        assert_eq!(listed(&a.inverse()), mapped(&xs, |it| Some(vec![it[1].clone(), it[0].clone()])));
        assert_eq!(listed(&a.domain()), mapped(&xs, |it| Some(it[..1].to_vec())));
        assert_eq!(listed(&a.range()), mapped(&xs, |it| Some(it[1..].to_vec())));
        let delta = |it: &[Tuple]| vec![(it[0].0.clone(), it[1].1.iter().zip(&it[0].1).map(|(y, x)| y - x).collect())];
        assert_eq!(listed(&a.deltas()), mapped(&xs, |it| is_alike(&it[0], &it[1]).then(|| delta(it))));
    });
}

#[test]
fn lexicographic_extremes() {
    for_all(60, |dice| {
        let last = dice.below(2);
        let (a, xs) = random(dice, last + 1);
        let is_rival = |x: &[Tuple], y: &[Tuple]| x[..last] == y[..last] && is_alike(&x[last], &y[last]);
        let beaten =
            |order| paired(&xs, &xs, |x, y| (is_rival(x, y) && y[last].cmp(&x[last]) == order).then(|| x.to_vec()));
        assert_eq!(listed(&a.lexmin()), &xs - &beaten(std::cmp::Ordering::Less));
        assert_eq!(listed(&a.lexmax()), &xs - &beaten(std::cmp::Ordering::Greater));
    });
}

#[test]
fn operations_that_join_tuples() {
    for_all(60, |dice| {
        let ((a, xs), (b, ys), (set, zs)) = (random(dice, 2), random(dice, 2), random(dice, 1));
        assert_eq!(
            listed(&a.then(&b)),
            paired(&xs, &ys, |x, y| (x[1] == y[0]).then(|| vec![x[0].clone(), y[1].clone()]))
        );
        assert_eq!(listed(&set.then(&a)), paired(&zs, &xs, |z, x| (z[0] == x[0]).then(|| x[1..].to_vec())));
        assert_eq!(listed(&a.restrict_domain(&set)), paired(&zs, &xs, |z, x| (z[0] == x[0]).then(|| x.to_vec())));
        let is_before = |x: &[Tuple], y: &[Tuple]| is_alike(&x[1], &y[1]) && x[1] < y[1];
        assert_eq!(
            listed(&a.precedes(&b)),
            paired(&xs, &ys, |x, y| is_before(x, y).then(|| vec![x[0].clone(), y[0].clone()]))
        );
    });
}

#[test]
fn spaces_are_told_apart() {
    let table = [
        ("{ [i, j] : i < j }", "{ [j, i] : j < i }", true),
        ("{ [i, j] : i < j }", "{ [j, i] : i < j }", false),
        ("{ [i] : i = 0 }", "{ [i, j] : i = 0 }", false),
        ("{ [i, j] }", "{ [i] -> [j] }", false),
        ("{ [[i] -> [j]] }", "{ [i] -> [j] }", false),
        ("{ P[A[i] -> B[j]] }", "{ P[B[i] -> A[j]] }", false),
        ("[m, n] -> { [m - n] }", "[n, k, m] -> { [x] : x + n = m }", true),
        ("[n = 2:4, m = n] -> { [*, m] }", "[n, m] -> { [i, j] : 2 <= j = m = n <= 4 }", true),
        ("{ [i] : i > 0 and \\\n i < 2 }", "{ [1] }", true),
        ("{ A[i] : false }", "{ B[] -> C[] : 1 = 0 }", true),
    ];
    for (first, second, is_equal) in table {
        let [a, b] = [first, second].map(|text| Relation::parse(text).unwrap());
        assert_eq!(a.is_equal(&b, &mut Solver::default()), Ok(is_equal), "{first} and {second}");
    }
}

#[test]
fn a_projection_keeps_its_tuples() {
    let relation = Relation::parse("{ P[A[i] -> B[j, k]] -> [l] : 0 <= i < k < 3 and l = j; C[k] : k = 7 }").unwrap();
    let text = relation.project(|name| name == "k").to_isl(&mut Solver::default()).unwrap();
    assert_eq!(text, "{ P[A[] -> B[k]] -> [] : k <= 2 and k >= 1; C[k] : k = 7 }");
}

#[test]
fn a_long_chain_of_operations_is_answered_or_stopped() {
    let step = Relation::parse("{ [i] -> [i + 1] }").unwrap();
    let chain = (0..2000).fold(step.clone(), |chain, _| chain.then(&step));
    assert_ne!(chain.is_empty(&mut Solver::default()), Ok(true));
}
