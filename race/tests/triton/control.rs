//! Loops, branches and calls.

use crate::{grid, put, text, verdict};
use race::Verdict;
use race::omega::Solver;
use race::triton::Kernel;

#[test]
fn a_pointer_that_nested_loops_advance_has_a_closed_form() {
    // Each program writes 3 rows of n elements, one after another.
    let rows = "%o = arith.muli %p, %c9 : i32; %s = tt.addptr %y, %o : Q, i32;
        %e = scf.for %a = %c0 to %c3 step %c1 iter_args(%u = %s) -> (Q) : i32 {;
          %g = scf.for %b = %c0 to %n step %c1 iter_args(%v = %u) -> (Q) : i32 {;
            tt.store %v, %c0 : Q; %w = tt.addptr %v, %c1 : Q, i32; scf.yield %w : Q; }; scf.yield %g : Q; }";
    assert_eq!([-1, 3, 4].map(|n| verdict(rows, &grid(5).arg("n", n))), ["free", "free", "race"]);
    let and_one_more = format!("{rows}; tt.store %e, %c0 : Q");
    assert_eq!([2, 3].map(|n| verdict(&and_one_more, &grid(5).arg("n", n))), ["free", "race"]);
}

fn while_loop(first: &str, test: &str, body: &str) -> String {
    format!(
        "%e = scf.while (%a = {first}) : (i32) -> i32 {{; %t = arith.cmpi {test} : i32; scf.condition(%t) %a : i32; }} do {{;
        ^bb0(%b: i32):; {body}; scf.yield %next : i32; }}"
    )
}

#[test]
fn a_while_that_steps_to_a_bound_is_a_range() {
    let up = while_loop("%p", "slt, %a, %n", &format!("{}; %next = arith.addi %b, %c3 : i32", put("%b")));
    assert_eq!(
        [(3, 99), (4, 3), (4, 4)].map(|(extent, n)| verdict(&up, &grid(extent).arg("n", n))),
        ["free", "free", "race"]
    );
    let down = while_loop("%p", "sge, %a, %n", &format!("{}; %next = arith.subi %b, %c3 : i32", put("%b")));
    assert_eq!([1, 0].map(|n| verdict(&down, &grid(4).arg("n", n))), ["free", "race"]);
    let doubling = while_loop("%p", "slt, %a, %n", &format!("{}; %next = arith.muli %b, %c2 : i32", put("%b")));
    assert_eq!(verdict(&doubling, &grid(4).arg("n", 9)), "possible");
}

#[test]
fn a_work_queue_draws_each_ticket_once() {
    let queue = |first: &str, shift: u32| {
        let draw = "tt.atomic_rmw add, relaxed, gpu, %f, %c1 : (Q, i32) -> i32";
        let body = format!("{}; %d = {draw}; %next = arith.addi %d, %c{shift} : i32", put("%b"));
        let start = if first == "%z" { format!("%z = {draw};") } else { String::new() };
        verdict(&(start + &while_loop(first, "slt, %a, %n", &body)), &grid(4).arg("n", 99).init("f", [0]))
    };
    assert_eq!(
        [queue("%z", 0), queue("%p", 4), queue("%p", 3), queue("%z", 1)],
        ["free", "free", "possible", "possible"]
    );
}

#[test]
fn a_call_with_an_early_return_is_followed() {
    let callee = text("").replace("public @k", "private @first").replace(
        "tt.return",
        "%t = arith.cmpi sgt, %p, %n : i32\n cf.cond_br %t, ^out, ^on\n ^on:\n tt.store %x, %p : !tt.ptr<i32>\n tt.return %c0 : i32\n \
         ^out:\n tt.return %p : i32",
    );
    let caller = text(&format!("%v = tt.call @first(%x, %y, %f, %n) : (Q, Q, Q, i32) -> i32; {}", put("%v")));
    let kernel = Kernel::parse(&format!("module {{\n{caller}\n{callee}\n}}")).unwrap();
    let tensors = |n| {
        let mut solver = Solver::default();
        let report = kernel.launch(&grid(4).arg("n", n), &mut solver).unwrap().check(&mut solver);
        assert_eq!(report.verdict == Verdict::RaceFree, report.races.is_empty());
        Vec::from_iter(report.races.into_iter().map(|race| race.tensor))
    };
    assert_eq!([tensors(0), tensors(1)], [vec![], vec!["x", "y"]]);
}

#[test]
fn a_value_that_each_trip_sets_again_is_constant() {
    let body = format!(
        "%e = scf.for %k = %c0 to %n step %c1 iter_args(%a = %p) -> (i32) : i32 {{; {}; scf.yield %p : i32; }}",
        crate::put("%a")
    );
    assert_eq!(crate::verdict(&body, &crate::grid(4)), "free");
}
