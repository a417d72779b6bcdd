//! Kernels in which a slip gives a wrong "race-free": wraps behind conditions, the copy engine, and odd addresses.

use crate::{grid, put, report, verdict};

const STORE: &str = "tt.store %y, %p : Q";
const DESCRIPTOR: &str =
    "%u = arith.constant 1 : i64; %d = tt.make_tensor_descriptor %x, [%n], [%u] : Q, !tt.tensordesc<T>";
const COPY_IN: &str = "%w = tt.descriptor_load %d[%c0] : !tt.tensordesc<T> -> T";
const COPY_OUT: &str = "tt.descriptor_store %d[%c0], %i : !tt.tensordesc<T>, T";

/// `while a < n`, from `first`. The body calls the counter `%b`, and computes `%next`.
fn counting(first: &str, test: &str, body: &str) -> String {
    format!(
        "%e = scf.while (%a = {first}) : (i32) -> i32 {{; {test}; %t = arith.cmpi slt, %a, %n : i32; scf.condition(%t) %a : i32;
        }} do {{; ^bb0(%b: i32):; {body}; scf.yield %next : i32; }}"
    )
}

#[test]
fn a_while_is_a_range_only_until_its_counter_wraps() {
    let leap = format!(
        "%g = arith.cmpi slt, %b, %c0 : i32; scf.if %g {{; {STORE}; }}; %s = arith.constant 1500000000 : i32; %next = arith.addi %b, %s : i32"
    );
    let leaps = |n: i64| verdict(&counting("%p", "", &leap), &grid(2).arg("n", n));
    assert_eq!([leaps(5), leaps(2_000_000_000)], ["free", "undecided"]);
    let falls = counting("%p", "", &format!("{STORE}; %next = arith.subi %b, %c1 : i32"));
    assert_eq!(verdict(&falls, &grid(2).arg("n", 5)), "undecided");
}

#[test]
fn a_counter_that_wraps_makes_more_trips() {
    let head = "%s = arith.constant 1500000000 : i32";
    let tail = format!("%g = arith.cmpi sgt, %e#1, %c2 : i32; scf.if %g {{; {STORE}; }}");
    let counted = format!(
        "{head}; %e:2 = scf.while (%a = %c0, %k = %c0) : (i32, i32) -> (i32, i32) {{; %t = arith.cmpi slt, %a, %n : i32;
        scf.condition(%t) %a, %k : i32, i32; }} do {{; ^bb0(%b: i32, %l: i32):; %next = arith.addi %b, %s : i32;
        %m = arith.addi %l, %c1 : i32; scf.yield %next, %m : i32, i32; }}; {tail}"
    );
    let range = format!(
        "{head}; scf.for %b = %c0 to %n step %s : i32 {{; %g = arith.cmpi slt, %b, %c0 : i32; scf.if %g {{; {STORE}; }}; }}"
    );
    for body in [counted, range] {
        assert_eq!([5, 2_000_000_000].map(|n| verdict(&body, &grid(2).arg("n", n))), ["free", "undecided"], "{body}");
    }
}

#[test]
fn an_obstacle_counts_wherever_it_may_run() {
    let in_test = counting("%c0", "new.write %y : Q", "%next = arith.addi %b, %c1 : i32");
    assert_eq!(verdict(&in_test, &grid(2).arg("n", 0)), "undecided");
    let behind_wrap =
        "%m = arith.muli %p, %n : i32; %g = arith.cmpi slt, %m, %c0 : i32; scf.if %g {; new.write %y : Q; }";
    assert_eq!([4, 40_000].map(|size| verdict(behind_wrap, &grid(size).arg("n", 65_536))), ["free", "undecided"]);
}

#[test]
fn a_mask_that_may_wrap_is_not_taken_as_true() {
    let body = format!(
        "%m = arith.muli %p, %n : i32; %g = arith.cmpi sge, %m, %c0 : i32; %v = tt.load %x, %g, %c0 : Q;
        %z = arith.cmpi eq, %v, %c0 : i32; scf.if %z {{; {STORE}; }}"
    );
    let verdicts = [4, 40_000].map(|size| verdict(&body, &grid(size).arg("n", 65_536).init("x", [1])));
    assert_eq!(verdicts, ["free", "undecided"]);
}

#[test]
fn neither_a_barrier_nor_a_layout_orders_the_copy_engine() {
    let load = "%v = tt.load %xi : P";
    let swap = "%v = tt.atomic_rmw exch, relaxed, gpu, %xi, %i : (P, T) -> T";
    for (first, second, expected) in [
        (COPY_OUT, load, "possible"),
        ("tt.store %xi, %i : P", COPY_IN, "possible"),
        (swap, COPY_IN, "possible"),
        (load, COPY_OUT, "free"),
        (COPY_IN, "tt.store %xi, %i : P", "free"),
    ] {
        let body = format!("{DESCRIPTOR}; {first}; gpu.barrier; {second}");
        assert_eq!(verdict(&body, &grid(1).arg("n", 8).same_layout(true)), expected, "{body}");
    }
}

#[test]
fn a_draw_stays_in_the_trip_of_what_it_races_with() {
    let draw = |name: &str| format!("{name} = tt.atomic_rmw add, relaxed, gpu, %x, %c1 : (Q, i32) -> i32");
    let body = format!("{}; {}", draw("%z"), counting("%z", "", &format!("%v = tt.load %xi : P; {}", draw("%next"))));
    assert_ne!(verdict(&body, &grid(1).arg("n", 4).init("x", [0])), "free");
    let (body, setup) = (body.replace("gpu, %x", "gpu, %f"), || grid(1).arg("n", 4).init("f", [0]));
    assert_eq!([setup(), setup().alias("x", "f", Some(0.into()))].map(|it| verdict(&body, &it)), ["free", "undecided"]);
}

#[test]
fn a_remainder_by_either_sign_keeps_its_range() {
    let body = format!(
        "%a = arith.subi %p, %c4 : i32; %m = arith.subi %c0, %c5 : i32; %l = arith.cmpi slt, %p, %c2 : i32;
        %d = arith.select %l, %m, %c1 : i32; %o = arith.remsi %a, %d : i32; %k = arith.subi %c0, %c2 : i32;
        %g = arith.cmpi slt, %o, %k : i32; scf.if %g {{; {STORE}; }}"
    );
    assert_ne!(verdict(&body, &grid(6)), "free");
}

#[test]
fn a_difference_of_addresses_may_lead_anywhere() {
    let body = "%a = tt.ptr_to_int %x : Q -> i64; %b = tt.ptr_to_int %y : Q -> i64; %d = arith.subi %b, %a : i64;
        %e = arith.addi %a, %d : i64; %q = tt.int_to_ptr %e : i64 -> Q; tt.store %q, %p : Q";
    assert_eq!(verdict(body, &grid(1)), "undecided");
    let carried = "%a = tt.ptr_to_int %y : Q -> i64; %z = arith.constant 0 : i64;
        %e = scf.for %j = %c0 to %c2 step %c1 iter_args(%o = %z) -> (i64) : i32 {; %q = tt.addptr %x, %o : Q, i64;
        tt.store %q, %p : Q; scf.yield %a : i64; }";
    assert_eq!(verdict(carried, &grid(1)), "undecided");
}

#[test]
fn contents_do_not_speak_for_an_alias() {
    let body = format!(
        "%o = tt.atomic_rmw add, relaxed, gpu, %f, %c1 : (Q, i32) -> i32; %g = arith.cmpi sgt, %o, %c4 : i32; scf.if %g {{; {STORE}; }}"
    );
    let setup = |start: i64| grid(2).init("x", [0, 0]).init("f", [start; 2]).alias("f", "x", Some(8.into()));
    assert_eq!([0, 5].map(|start| verdict(&body, &setup(start))), ["free", "possible"]);
    let twice = grid(2).init("x", [0, 9]).init("f", [0, 9]).alias("f", "x", Some(0.into()));
    assert_eq!(verdict(&body, &twice), "free");
}

#[test]
fn a_definite_race_has_arguments_that_fit_their_types() {
    let body = format!(
        "%big = arith.constant 5000000000 : i64; %w = arith.extsi %n : i32 to i64;
        %s = arith.addi %w, %big : i64; %q = arith.extsi %p : i32 to i64; %m = arith.muli %s, %q : i64; {}",
        put("%m").replace("i32", "i64")
    );
    assert!(report(&body, &grid(2)).races.iter().all(|race| !race.is_definite));
}
