//! Barriers, the values that a store waits for, and spin loops.

use crate::{grid, verdict};

const SUM: &str = r#"%s = "tt.reduce"(%v) <{axis = 0 : i32}> ({; ^bb0(%a: i32, %b: i32):; %c = arith.addi %a, %b : i32;
    tt.reduce.return %c : i32; }) : (T) -> i32"#;

#[test]
fn a_store_waits_only_for_the_lanes_that_it_needs() {
    let table = [
        ("%v = tt.load %xi : P; tt.store %xi, %v : P".into(), "free"),
        ("%v = tt.load %xr : P; tt.store %xi, %v : P".into(), "race"),
        ("%v = tt.load %xi : P; tt.store %xi, %i : P".into(), "possible"),
        (format!("%v = tt.load %xr : P; {SUM}; %w = tt.splat %s : i32 -> T; tt.store %xi, %w : P"), "free"),
        ("%s = tt.load %x : Q; %w = tt.splat %s : i32 -> T; tt.store %xi, %w : P".into(), "race"),
        ("tt.store %xs, %i : P".into(), "race"),
        ("tt.store %x, %c0 : Q; tt.store %x, %c1 : Q".into(), "free"),
        ("tt.store %x, %c0 : Q; %s = tt.load %x : Q".into(), "race"),
    ];
    for (body, expected) in table {
        assert_eq!(verdict(&body, &grid(1)), expected, "{body}");
    }
    let reread =
        |at: &str| verdict(&format!("tt.store %xi, %i : P; %v = tt.load {at} : P"), &grid(1).same_layout(true));
    assert_eq!([reread("%xi"), reread("%xr")], ["free", "race"]);
}

#[test]
fn a_barrier_orders_only_if_it_runs() {
    let between = |middle: &str, n: i64| {
        verdict(&format!("tt.store %xi, %i : P; {middle}; %v = tt.load %xr : P"), &grid(1).arg("n", n))
    };
    let (branch, repeat) = (
        "%t = arith.cmpi sgt, %n, %c0 : i32; scf.if %t {; gpu.barrier; }",
        "scf.for %k = %c0 to %n step %c1 : i32 {; ttg.barrier all; }",
    );
    assert_eq!([between(branch, 1), between(repeat, 1)], ["free"; 2]);
    assert_eq!([between(branch, 0), between(repeat, 0)], ["race"; 2]);
    assert_eq!(between("ttg.barrier local", 1), "possible");
    let atomic = "%d = tt.atomic_rmw add, relaxed, gpu, %f, %c1 : (Q, i32) -> i32";
    assert_eq!([between(atomic, 1), between(&format!("{atomic}; tt.store %y, %d : Q"), 1)], ["race", "free"]);
}

#[test]
fn each_way_to_spin_is_an_await() {
    let tested = |poll: &str, test: &str| {
        format!(
            "scf.while : () -> () {{; %o = {poll}; %t = arith.cmpi {test} : i32; scf.condition(%t); }} do {{; scf.yield; }}"
        )
    };
    let cas = "tt.atomic_cas acquire, gpu, %f, %c0, %c1 : (Q, i32, i32) -> i32";
    let repeated = format!(
        "%z = {cas}; %e = scf.while (%a = %z) : (i32) -> i32 {{; %t = arith.cmpi ne, %a, %c0 : i32; scf.condition(%t) %a : i32; }} do {{;
        ^bb0(%b: i32):; %o = {cas}; scf.yield %o : i32; }}"
    );
    let swap = tested("tt.atomic_rmw exch, acquire, gpu, %f, %c1 : (Q, i32) -> i32", "eq, %o, %c1");
    for (lock, may_loop) in [(tested(cas, "eq, %o, %c1"), true), (swap, true), (repeated, false)] {
        let section = |barrier: &str| {
            format!("{lock}; tt.store %xi, %i : P; {barrier}; tt.atomic_store release, gpu, %f, %c0 : Q")
        };
        let setup = grid(9).init("f", [0]);
        assert_eq!(verdict(&section("gpu.barrier"), &setup), "free", "{lock}");
        assert_eq!(verdict(&section(""), &setup), "race", "{lock}");
        assert_eq!(verdict(&section(""), &setup.clone().barrier_before_release(true)), "free", "{lock}");
        assert_eq!(verdict(&section("gpu.barrier"), &grid(9)), "possible", "{lock}");
        let in_loop = format!("scf.for %k = %c0 to %n step %c1 : i32 {{; {}; }}", section("gpu.barrier"));
        assert_eq!(verdict(&in_loop, &setup), if may_loop { "free" } else { "possible" }, "{lock}");
    }
}

#[test]
fn a_load_that_every_thread_repeats_is_not_waited_for() {
    let bump = "%s = tt.load %f : Q; %m = arith.addi %s, %c1 : i32; tt.store %f, %m : Q";
    let uses = [
        ("tt.store %y, %s : Q", "free"),
        ("%w = tt.splat %s : i32 -> T; tt.store %xi, %w : P", "race"),
        ("%t = arith.cmpi eq, %s, %c0 : i32; scf.if %t {; tt.store %xi, %i : P; }", "race"),
        ("scf.for %k = %c0 to %s step %c1 : i32 {; tt.store %xi, %i : P; }", "race"),
    ];
    for (rest, expected) in uses {
        assert_eq!(verdict(&format!("{bump}; {rest}"), &grid(1)), expected, "{rest}");
    }
}

#[test]
fn a_barrier_that_may_be_there_makes_a_race_uncertain() {
    let both = "%t = arith.cmpi sgt, %n, %c0 : i32; scf.if %t {; gpu.barrier; } else {; gpu.barrier; }";
    let acquire = "%d = tt.atomic_rmw add, acquire, gpu, %f, %c0 : (Q, i32) -> i32";
    for middle in [both, acquire, &SUM.replace("%v", "%i")] {
        let body = format!("tt.store %xi, %i : P; {middle}; %v = tt.load %xr : P");
        assert_eq!(verdict(&body, &grid(1).barrier_before_release(true)), "possible", "{middle}");
    }
}

#[test]
fn a_pair_behind_a_chain_of_waits_is_not_passed_over() {
    // The programs of each tile take turns, and the last ones store to one place.
    let turns = |splits: u32| {
        let body = format!(
            "%u = tt.get_program_id y : i32; %l = tt.addptr %f, %u : Q, i32;
            scf.while : () -> () {{; %o = tt.atomic_cas acq_rel, gpu, %l, %p, %p : (Q, i32, i32) -> i32;
            %t = arith.cmpi ne, %o, %p : i32; scf.condition(%t); }} do {{; scf.yield; }};
            %e = arith.cmpi eq, %p, %c{} : i32; scf.if %e {{; tt.store %x, %c0 : Q; }}; gpu.barrier;
            %q = arith.addi %p, %c1 : i32; %d = tt.atomic_rmw exch, acq_rel, gpu, %l, %q : (Q, i32) -> i32",
            splits - 1
        );
        verdict(&body, &race::triton::Setup::default().grid([splits, 4]).init("f", [0]))
    };
    assert_eq!([turns(1), turns(2), turns(3)], ["race", "race", "undecided"]);
}

#[test]
fn an_argument_keeps_its_innermost_name() {
    let text = "#a = loc(\"m\"(#b))\ntt.func public @k(%n: i32 loc(\"n\"(#a))) {\ntt.return\n}\n#b = loc(\"k.py\":1:0)";
    assert_eq!(Vec::from_iter(race::triton::Kernel::parse(text).unwrap().arguments()), ["m"]);
}

#[test]
fn each_warp_may_reduce_its_own_copy() {
    let wide = "%t = arith.cmpi eq, %s, %c0 : i32; scf.if %t {; %ys = tt.splat %y : Q -> P; %w = tt.load %ys : P; }";
    assert_eq!(verdict(&format!("%v = tt.load %xi : P; tt.store %xi, %v : P; {SUM}; {wide}"), &grid(1)), "possible");
}
