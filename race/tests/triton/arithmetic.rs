//! Random integer arithmetic, against the machine's own.

use crate::common::dice::{Dice, for_all};
use crate::{grid, put, read, report, verdict};
use race::omega::Solver;
use race::triton::Setup;
use race::{Limit, Verdict};
use std::collections::HashSet;

const PROGRAMS: i32 = 6;

type Test = (&'static str, fn(i32, i32) -> bool);
type Rule = fn(i32, i32) -> Option<i32>;

const RULES: [(&str, Rule); 17] = [
    ("addi", |a, b| Some(a.wrapping_add(b))),
    ("subi", |a, b| Some(a.wrapping_sub(b))),
    ("muli", |a, b| Some(a.wrapping_mul(b))),
    ("divsi", i32::checked_div),
    ("remsi", i32::checked_rem),
    ("divui", |a, b| (a as u32).checked_div(b as u32).map(|it| it as i32)),
    ("remui", |a, b| (a as u32).checked_rem(b as u32).map(|it| it as i32)),
    ("minsi", |a, b| Some(a.min(b))),
    ("maxsi", |a, b| Some(a.max(b))),
    ("minui", |a, b| Some((a as u32).min(b as u32) as i32)),
    ("maxui", |a, b| Some((a as u32).max(b as u32) as i32)),
    ("andi", |a, b| Some(a & b)),
    ("ori", |a, b| Some(a | b)),
    ("xori", |a, b| Some(a ^ b)),
    ("shli", |a, b| a.checked_shl(b as u32)),
    ("shrsi", |a, b| a.checked_shr(b as u32)),
    ("shrui", |a, b| (a as u32).checked_shr(b as u32).map(|it| it as i32)),
];

/// Adds a value `%v…` to the body, and its value in each program to the list.
fn grow(dice: &mut Dice, body: &mut String, values: &mut Vec<Vec<i32>>) -> Option<()> {
    let (name, [a, b, c]) =
        (format!("%v{}", values.len()), [values.len() - 1, dice.below(values.len()), dice.below(values.len())]);
    let each = |rule: &dyn Fn(usize) -> Option<i32>| (0..PROGRAMS as usize).map(rule).collect::<Option<Vec<_>>>();
    let (line, value) = match dice.below(12) {
        0 => {
            let (word, holds) = dice.pick::<Test>(&[
                ("slt", |a, b| a < b),
                ("sge", |a, b| a >= b),
                ("ne", |a, b| a != b),
                ("ugt", |a, b| a as u32 > b as u32),
            ]);
            let line =
                format!("%t = arith.cmpi {word}, %v{a}, %v{b} : i32; {name} = arith.select %t, %v{c}, %v{a} : i32");
            (line, each(&|p| Some(values[if holds(values[a][p], values[b][p]) { c } else { a }][p]))?)
        }
        1 => {
            let line = format!("%t = arith.trunci %v{a} : i32 to i8; {name} = arith.extui %t : i8 to i32");
            (line, each(&|p| Some((values[a][p] as u8).into()))?)
        }
        _ => {
            let ((word, rule), [a, b]) = (dice.pick(&RULES), dice.pick(&[[a, b], [a, b], [b, a]]));
            (format!("{name} = arith.{word} %v{a}, %v{b} : i32"), each(&|p| rule(values[a][p], values[b][p]))?)
        }
    };
    *body += &(line + ";");
    values.push(value);
    Some(())
}

#[test]
fn programs_race_just_if_their_addresses_meet() {
    let mut counts = [0; 3];
    for_all(1500, |dice| {
        let constants = [dice.int(1..=9), dice.int(-9..=9), dice.pick(&[-1, 3, 255, 1 << 30, -(1 << 31)])];
        let mut body =
            String::from_iter((0..).zip(constants).map(|(at, it)| format!("%v{at} = arith.constant {it} : i32;")));
        let mut values = Vec::from(constants.map(|it| vec![it as i32; PROGRAMS as usize]));
        let shift = dice.int(0..=3);
        body += &format!("%v3 = arith.subi %p, %c{shift} : i32;");
        values.push((0..PROGRAMS).map(|p| p - shift as i32).collect());
        (0..dice.int(1..=4)).for_each(|_| _ = grow(dice, &mut body, &mut values));
        let addresses = values.last().unwrap();
        body += &put(&format!("%v{}", values.len() - 1));
        let report = report(&body, &grid(PROGRAMS as u32));
        match (&report.verdict, report.races.first().filter(|race| race.is_definite)) {
            (Verdict::RaceFree, _) if report.limits.is_empty() => {
                assert_eq!(HashSet::<&i32>::from_iter(addresses).len(), addresses.len(), "{body}");
                counts[0] += 1;
            }
            (_, Some(race)) => {
                let bytes =
                    race.points.each_ref().map(|it| i64::from(addresses[it.pid[0].to_i64().unwrap() as usize]) * 4);
                assert_eq!(bytes, [race.byte.to_i64().unwrap(); 2], "{body}");
                counts[1] += 1;
            }
            _ => counts[2] += 1,
        }
    });
    assert!(counts[0] > 250 && counts[1] > 600 && counts[2] < 300, "{counts:?}");
}

#[test]
fn an_offset_that_wraps_is_never_called_race_free_without_saying_so() {
    let narrow = format!("%a = arith.muli %p, %n : i32; {}", put("%a"));
    assert_eq!(verdict(&narrow, &grid(32768).arg("n", 65536)), "free");
    // Programs 0 and 65536 do meet.
    assert_eq!(verdict(&narrow, &grid(65537).arg("n", 65536)), "undecided");
    let open = read(&narrow, &Setup::default().assume("n > 0"));
    assert_eq!(open.check(&mut Solver::default()).limits, [Limit::NoOffsetWrap]);
    assert!(open.condition().unwrap().cause.contains("32 bits"));
    assert_eq!(report(&narrow, &grid(1000).assume("0 < n < 1000")).limits, []);
    let wide = "%a = arith.extsi %p : i32 to i64; %b = arith.extsi %n : i32 to i64; %c = arith.muli %a, %b : i64;
        %to = tt.addptr %y, %c : Q, i64; tt.store %to, %c0 : Q";
    assert_eq!(verdict(wide, &grid(65537).arg("n", 65536)), "free");
}

#[test]
fn pointers_keep_their_bytes_through_casts_choices_and_aliases() {
    let bytes = |step: u32| {
        format!(
            "%b = tt.bitcast %y : Q -> !tt.ptr<i8>; %a = arith.muli %p, %c{step} : i32; %m = tt.addptr %b, %a : !tt.ptr<i8>, i32;
            %w = tt.bitcast %m : !tt.ptr<i8> -> Q; tt.store %w, %c0 : Q"
        )
    };
    assert_eq!([3, 4].map(|step| verdict(&bytes(step), &grid(4))), ["race", "free"]);
    let either = "%t = arith.cmpi eq, %p, %c0 : i32; %s = arith.select %t, %x, %y : Q; tt.store %s, %c0 : Q";
    assert_eq!([2, 3].map(|extent| verdict(either, &grid(extent))), ["free", "race"]);
    let at = |bytes: Option<i64>| verdict(either, &grid(2).alias("y", "x", bytes.map(Into::into)));
    assert_eq!([Some(0), Some(3), Some(-4), None].map(at), ["race", "race", "free", "race"]);
}

#[test]
fn a_table_counts_only_as_far_as_it_is_given() {
    let scatter = format!("%a = tt.addptr %x, %p : Q, i32; %v = tt.load %a : Q; {}", put("%v"));
    let with = |extent, table: &[i64]| verdict(&scatter, &grid(extent).init("x", table.iter().copied()));
    assert_eq!([with(3, &[4, 0, 2]), with(3, &[4, 0, 4]), with(4, &[4, 0, 2])], ["free", "race", "possible"]);
    assert_eq!(verdict(&scatter, &grid(3)), "possible");
}

#[test]
fn block_pointers_and_rearranged_tiles() {
    let block = |step: u32, check: &str| {
        format!(
            "%w = arith.extsi %n : i32 to i64; %u = arith.constant 1 : i64; %o = arith.muli %p, %c{step} : i32;
            %b = tt.make_tensor_ptr %y, [%w], [%u], [%c0] {{order = array<i32: 0>}} : <T>;
            %m = tt.advance %b, [%o] : <T>; tt.store %m, %i {check} : !tt.ptr<T>"
        )
    };
    let checked = "{boundaryCheck = array<i32: 0>}";
    let verdicts =
        [(8, ""), (7, ""), (7, checked)].map(|(step, check)| verdict(&block(step, check), &grid(3).arg("n", 7)));
    assert_eq!(verdicts, ["free", "race", "free"]);
    // Lane 0 of the transposed tile is 0, lane 1 is 4, and lane 2 is 1.
    let turned = |limit: u32| {
        format!(
            "%a = tt.reshape %i : T -> tensor<2x4xi32>; %b = tt.trans %a {{order = array<i32: 1, 0>}} : tensor<2x4xi32> -> tensor<4x2xi32>;
            %c = tt.reshape %b : tensor<4x2xi32> -> T; %ps = tt.splat %p : i32 -> T; %d = arith.addi %c, %ps : T;
            %e = tt.addptr %xs, %d : P, T; %l = tt.splat %c{limit} : i32 -> T; %m = arith.cmpi slt, %i, %l : T; tt.store %e, %i, %m : P"
        )
    };
    assert_eq!([2, 3].map(|limit| verdict(&turned(limit), &grid(2))), ["free", "race"]);
}

#[test]
fn a_hash_in_64_bits_is_known_to_wrap() {
    let body = "%w = arith.extsi %p : i32 to i64; %k = arith.constant 7046029254386353131 : i64; %h = arith.muli %w, %k : i64;
        %s = arith.constant 60 : i64; %b = arith.shrsi %h, %s : i64; %to = tt.addptr %y, %b : Q, i64; tt.store %to, %c0 : Q";
    assert!(crate::read(body, &race::triton::Setup::default()).condition().is_some());
}
