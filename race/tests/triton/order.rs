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
    let reread = |at: &str| verdict(&format!("tt.store %xi, %i : P; %v = tt.load {at} : P"), &grid(1).same_layout(true));
    assert_eq!([reread("%xi"), reread("%xr")], ["free", "race"]);
}

#[test]
fn a_barrier_orders_only_if_it_runs() {
    let between = |middle: &str, n: i64| verdict(&format!("tt.store %xi, %i : P; {middle}; %v = tt.load %xr : P"), &grid(1).arg("n", n));
    let (branch, repeat) = ("%t = arith.cmpi sgt, %n, %c0 : i32; scf.if %t {; gpu.barrier; }", "scf.for %k = %c0 to %n step %c1 : i32 {; ttg.barrier all; }");
    assert_eq!([between(branch, 1), between(repeat, 1)], ["free"; 2]);
    assert_eq!([between(branch, 0), between(repeat, 0)], ["race"; 2]);
    assert_eq!(between("ttg.barrier local", 1), "possible");
    let atomic = "%d = tt.atomic_rmw add, relaxed, gpu, %f, %c1 : (Q, i32) -> i32";
    assert_eq!([between(atomic, 1), between(&format!("{atomic}; tt.store %y, %d : Q"), 1)], ["race", "free"]);
}

#[test]
fn each_way_to_spin_is_an_await() {
    let tested = |poll: &str, test: &str| {
        format!("scf.while : () -> () {{; %o = {poll}; %t = arith.cmpi {test} : i32; scf.condition(%t); }} do {{; scf.yield; }}")
    };
    let cas = "tt.atomic_cas acquire, gpu, %f, %c0, %c1 : (Q, i32, i32) -> i32";
    let repeated = format!(
        "%z = {cas}; %e = scf.while (%a = %z) : (i32) -> i32 {{; %t = arith.cmpi ne, %a, %c0 : i32; scf.condition(%t) %a : i32; }} do {{;
        ^bb0(%b: i32):; %o = {cas}; scf.yield %o : i32; }}"
    );
    let swap = tested("tt.atomic_rmw exch, acquire, gpu, %f, %c1 : (Q, i32) -> i32", "eq, %o, %c1");
    for (lock, may_loop) in [(tested(cas, "eq, %o, %c1"), true), (swap, true), (repeated, false)] {
        let section = |barrier: &str| format!("{lock}; tt.store %xi, %i : P; {barrier}; tt.atomic_store release, gpu, %f, %c0 : Q");
        let setup = grid(9).init("f", [0]);
        assert_eq!(verdict(&section("gpu.barrier"), &setup), "free", "{lock}");
        assert_eq!(verdict(&section(""), &setup), "race", "{lock}");
        assert_eq!(verdict(&section(""), &setup.clone().barrier_before_release(true)), "free", "{lock}");
        assert_eq!(verdict(&section("gpu.barrier"), &grid(9)), "possible", "{lock}");
        let in_loop = format!("scf.for %k = %c0 to %n step %c1 : i32 {{; {}; }}", section("gpu.barrier"));
        assert_eq!(verdict(&in_loop, &setup), if may_loop { "free" } else { "possible" }, "{lock}");
    }
}
