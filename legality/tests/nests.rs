//! Tilings of perfect nests: known cases, then random ones against enumeration.

mod common;

use common::dice::{Tally, for_all, points};
use common::nests::{Conflict, conflicts, nest, schedule};
use common::{is_legal, summary, words};
use legality::{Access, Kind, Nest, Schedule, Verdict, analyze};
use omega::{Limits, Solver, Stop};
use std::collections::BTreeMap;

/// `A[i] = A[i - back]`.
fn recurrence(first: i64, last: i64, back: i64) -> Nest {
    Nest::new([first..=last]).access(Access::write("A").index([1], 0)).access(Access::read("A").index([1], -back))
}

#[test]
fn a_recurrence_is_legal_for_tile_sizes_1_to_8() {
    for size in 1..=8 {
        assert_eq!(analyze(&recurrence(1, 100, 1), &Schedule::tiled([size])), Ok(Verdict::Legal), "{size}");
    }
}

#[test]
fn a_recurrence_is_illegal_with_the_remainder_outside_the_tile() {
    for (first, last) in [(1, 100), (-100, -1), (i64::MIN, i64::MAX), (i64::MAX - 20, i64::MAX)] {
        for size in 2..=8 {
            let verdict = analyze(&recurrence(first, last, 1), &Schedule::new([size], [1, 0])).unwrap();
            let witness = verdict.witness().expect("it is illegal");
            assert_eq!((witness.kind, words(&witness.distance())), (Kind::Flow, vec![1]));
            assert_eq!(words(&witness.dst.iter)[0].rem_euclid(size), 0, "the two lie in different tiles");
        }
    }
}

#[test]
fn an_update_in_place_constrains_nothing() {
    let nest = recurrence(0, 99, 0);
    assert_eq!(analyze(&nest, &Schedule::new([4], [1, 0])), Ok(Verdict::Legal));
    let found = nest.program().unwrap().prepare().unwrap().checker().dependences().unwrap();
    let list: Vec<_> = found.list.iter().map(|it| (it.kind, it.is_loop_independent)).collect();
    assert_eq!(list, [(Kind::Anti, true)]);
    assert!(found.directions().is_empty() && found.loops[0].is_parallel);
}

#[test]
fn a_write_conflicts_with_itself_and_a_read_does_not() {
    let verdict = |access| analyze(&Nest::new([0..=9]).access(access), &Schedule::new([4], [1, 0])).unwrap();
    assert_eq!(verdict(Access::write("s")).witness().map(|witness| witness.kind), Some(Kind::Output));
    assert_eq!(verdict(Access::read("s")), Verdict::Legal);
}

#[test]
fn two_by_two_tiles_break_a_flattened_array() {
    let nest = Nest::new([0..=3, 0..=5]).access(Access::write("A").index([5, 1], 0));
    let verdict = analyze(&nest, &Schedule::tiled([2, 2])).unwrap();
    let witness = verdict.witness().expect("it is illegal");
    assert_eq!([words(&witness.src.iter), words(&witness.dst.iter)], [[0, 5], [1, 0]]);
    assert_eq!((words(&witness.element), witness.direction()), (vec![5], "+-".into()));
}

#[test]
fn a_step_limit_leaves_the_verdict_undecided() {
    let prepared = recurrence(1, 100, 1).program().unwrap().prepare().unwrap();
    let mut checker = prepared.checker_with(Solver::new(Limits::default().steps(1)));
    assert_eq!(checker.check(&Schedule::new([4], [1, 0])), Ok(Verdict::Unknown(Stop::Steps)));
}

#[test]
fn the_exhaustive_check_refuses_a_large_nest() {
    let prepared = recurrence(0, 1 << 40, 1).program().unwrap().prepare().unwrap();
    let refusal = prepared.checker().brute_force(&Schedule::tiled([4]), &[]);
    assert!(matches!(refusal, Err(legality::Error::TooLarge { .. })), "{refusal:?}");
}

#[test]
fn the_interleaved_order_is_legal_on_random_nests() {
    for_all(300, |dice| {
        let depth = 1 + dice.below(3);
        let (nest, sizes) = (nest(dice, depth), schedule(dice, depth).sizes);
        assert_eq!(analyze(&nest, &Schedule::interleaved(sizes.clone())), Ok(Verdict::Legal), "{nest:?} {sizes:?}");
    });
}

#[test]
fn random_verdicts_equal_brute_force() {
    let mut tally = Tally::default();
    for_all(1500, |dice| {
        let depth = 1 + dice.below(3);
        let (nest, schedule) = (nest(dice, depth), schedule(dice, depth));
        let broken: Vec<_> = conflicts(&nest).into_iter().filter(|it| it.is_broken_by(&schedule)).collect();
        let exhaustive = nest.program().unwrap().prepare().unwrap().checker().brute_force(&schedule, &[]).unwrap();
        for verdict in [analyze(&nest, &schedule).unwrap(), exhaustive] {
            assert_eq!(is_legal(&verdict), broken.is_empty(), "{nest:?} {schedule:?}");
            if let Some(witness) = verdict.witness() {
                let ends = [&witness.src, &witness.dst];
                let named =
                    Conflict { accesses: ends.map(|it| it.site.reference), iterations: ends.map(|it| words(&it.iter)) };
                assert!(broken.contains(&named), "{named:?} in {nest:?} {schedule:?}");
            }
        }
        tally.add(broken.is_empty());
    });
    tally.assert_mixed();
}

#[test]
fn moving_a_nest_by_whole_tiles_to_the_edge_of_a_word_keeps_the_verdict() {
    for_all(500, |dice| {
        let depth = 1 + dice.below(3);
        let (mut nest, schedule) = (nest(dice, depth), schedule(dice, depth));
        // With equal coefficients in all accesses, a move renames the elements and nothing more.
        let first = nest.accesses[0].clone();
        let coefficients = |it: &Access| it.subscripts.iter().map(|it| it.coefficients.clone()).collect::<Vec<_>>();
        nest.accesses.retain(|access| coefficients(access) == coefficients(&first));
        let expected = !conflicts(&nest).iter().any(|it| it.is_broken_by(&schedule));
        for range in &mut nest.loops {
            let by = dice.pick(&[0, 1, -1]) * (i64::MAX / 12 - 2) * 12;
            *range = range.start() + by..=range.end() + by;
        }
        assert_eq!(is_legal(&analyze(&nest, &schedule).unwrap()), expected, "{nest:?} {schedule:?}");
    });
}

#[test]
fn random_direction_sets_and_distances_equal_brute_force() {
    for_all(400, |dice| {
        let depth = 1 + dice.below(3);
        let nest = nest(dice, depth);
        let mut vectors: BTreeMap<_, Vec<Vec<i64>>> = BTreeMap::new();
        for Conflict { accesses, iterations: [i, j] } in conflicts(&nest) {
            vectors.entry(accesses).or_default().push(j.iter().zip(&i).map(|(j, i)| j - i).collect());
        }
        let expected: Vec<_> = vectors.iter().map(|(accesses, vectors)| (*accesses, summary(vectors))).collect();
        let found = nest.program().unwrap().prepare().unwrap().checker().dependences().unwrap();
        let carried = found.list.into_iter().filter(|it| !it.is_loop_independent);
        let carried: Vec<_> =
            carried.map(|it| ([it.src.reference, it.dst.reference], (it.directions, it.distance))).collect();
        assert_eq!(carried, expected, "{nest:?}");
    });
}

#[test]
fn the_nearest_legal_order_is_the_fewest_swaps_away() {
    let orders = [4, 6].map(|length| {
        let mut all = points(&vec![0..=length - 1; length as usize]);
        all.retain(|order| (0..length).all(|at| order.contains(&at)));
        all.iter().map(|order| order.iter().map(|at| *at as usize).collect()).collect::<Vec<Vec<_>>>()
    });
    let mut tally = Tally::default();
    for_all(400, |dice| {
        let depth = 2 + dice.below(2);
        let (nest, wanted) = (nest(dice, depth), schedule(dice, depth));
        let conflicts = conflicts(&nest);
        let keeps_all = |perm: &[usize]| {
            let schedule = Schedule::new(wanted.sizes.clone(), perm);
            !conflicts.iter().any(|it| it.is_broken_by(&schedule))
        };
        let swaps = |perm: &[usize]| {
            let places: Vec<_> = perm.iter().map(|at| wanted.perm.iter().position(|other| other == at)).collect();
            (0..perm.len()).map(|at| places[at..].iter().filter(|later| **later < places[at]).count()).sum::<usize>()
        };
        let found = nest.program().unwrap().prepare().unwrap().checker().nearest_legal(&wanted).unwrap().unwrap();
        assert!(found.sizes == wanted.sizes && keeps_all(&found.perm), "{found:?} for {nest:?} {wanted:?}");
        let distance = swaps(&found.perm);
        let nearer = orders[depth - 2].iter().find(|perm| swaps(perm) < distance && keeps_all(perm));
        assert_eq!(nearer, None, "{found:?} for {nest:?} {wanted:?}");
        tally.add(distance == 0);
    });
    tally.assert_mixed();
}

/// The screen takes these subscripts apart into digits, also where the rows overlap or have gaps.
#[test]
fn flattened_subscripts_equal_enumeration() {
    let mut tally = Tally::default();
    for_all(1500, |dice| {
        let depth = dice.int(2..=3) as usize;
        let ranges = dice.list(depth..=depth, |dice| dice.int(-2..=0)..=dice.int(1..=2));
        let (mut strides, mut stride) = (Vec::new(), dice.pick(&[1, 1, 3, 1 << 40]));
        for range in ranges.iter().rev() {
            strides.insert(0, stride * dice.pick(&[1, 1, 1, -1]));
            stride *= range.end() - range.start() + dice.pick(&[1, 1, 1, 0, 3]);
        }
        let accesses = dice.list(2..=3, |dice| {
            let access = if dice.one_in(2) { Access::write("A") } else { Access::read("A") };
            access.index(strides.clone(), strides.iter().map(|stride| stride * dice.int(-1..=1)).sum())
        });
        let (nest, schedule) = (accesses.into_iter().fold(Nest::new(ranges), Nest::access), schedule(dice, depth));
        let expected = !conflicts(&nest).iter().any(|conflict| conflict.is_broken_by(&schedule));
        assert_eq!(is_legal(&analyze(&nest, &schedule).unwrap()), expected, "{nest:?} under {schedule:?}");
        tally.add(expected);
    });
    tally.assert_mixed();
}
