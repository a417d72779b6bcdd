//! What is not understood, and what is not IR.

use crate::common::dice::for_all;
use crate::{grid, put, read, text, verdict};
use race::omega::{Limits, Solver};
use race::triton::{Kernel, Setup};

#[test]
fn what_may_touch_memory_is_named_with_its_line() {
    let table = [
        ("new.prefetch %y : Q", "`new.prefetch`"),
        ("new.fence", "`new.fence`"),
        ("\"tt.store\"(%y, %c0) : (Q, i32) -> ()", "`tt.store`"),
        ("%v = tt.atomic_rmw inc, relaxed, gpu, %y, %c1 : (Q, i32) -> i32", "`tt.atomic_rmw`"),
        ("%v = scf.execute_region -> i32 {; tt.store %y, %c0 : Q; scf.yield %c0 : i32; }", "`scf.execute_region`"),
        (
            "%v = tt.elementwise_inline_asm \"st.global.u32 [$1], 0\" {pure = true} %c0 : i32 -> i32",
            "`tt.elementwise_inline_asm`",
        ),
        (
            "%a = arith.extsi %n : i32 to i64; %b = tt.int_to_ptr %a : i64 -> Q; %v = tt.load %b : Q",
            "may point anywhere",
        ),
        ("tt.call @k(%x, %y, %f, %n) : (Q, Q, Q, i32) -> ()", "recursive"),
    ];
    for (line, words) in table {
        let body = format!("{}; {line} loc(\"k.py\":42:1)", put("%p"));
        let reading = read(&body, &grid(2));
        let obstacle = reading.obstacles().next().unwrap_or_else(|| panic!("{line}"));
        assert!(obstacle.cause.contains(words) && obstacle.site.line == 42, "{obstacle}");
        assert_eq!(verdict(&body, &grid(2)), "undecided");
    }
    let unknown = |index: &str| verdict(&format!("%v = new.hash %p : i32; {}", put(index)), &grid(2));
    assert_eq!([unknown("%p"), unknown("%v")], ["free", "possible"]);
}

#[test]
fn broken_ir_is_refused_with_its_place() {
    let table = [
        ("tt.store %nowhere, %c0 : Q".into(), "`%nowhere` is not defined"),
        ("%v = arith.addi %i, %c0 : T".into(), "one integer type"),
        ("tt.store %y, %c0 : Q tt.store %x, %c0 : Q".into(), "a line of its own"),
        ("%v = tt.splat %c0 : i32 -> tensor<99999999999xi32>".into(), "2^32 lanes"),
        ("cf.br ^again; ^again:; cf.br ^again; ^end:".into(), "make a loop"),
        ("scf.if %c0 {;".repeat(99), "nested more than 64"),
        ("%v = arith.constant \"1 : i32".into(), "a string has no end"),
    ];
    for (body, words) in table {
        let error = Kernel::parse(&text(&body)).unwrap_err();
        assert!(error.cause.contains(words) && error.place.starts_with("line "), "{error}");
    }
    let twice = |at: usize| {
        format!(
            "tt.func private @f{at}() {{\ntt.call @f{0}() : () -> ()\ntt.call @f{0}() : () -> ()\ntt.return\n}}\n",
            at + 1
        )
    };
    let doubling = String::from_iter((0..40).map(twice)).replacen("private", "public", 1);
    assert!(Kernel::parse(&doubling).unwrap_err().cause.contains("too large"));
}

#[test]
fn a_bad_setup_is_refused_by_name() {
    let kernel = Kernel::parse(&text(&put("%p"))).unwrap();
    let table = [
        (grid(1).arg("m", 3), "unknown argument `m`"),
        (grid(1).arg("n", 1_i64 << 32), "does not fit its 32 bits"),
        (grid(1).arg("x", 3), "it is a pointer"),
        (grid(1).init("n", [0]), "not a pointer"),
        (grid(1).alias("x", "y", None).alias("y", "x", None), "given twice"),
        (grid(1).arg("n", 3).assume("n > 3"), "cannot hold together"),
        (grid(1).assume("pid0 > 3"), "only parameters"),
        (grid(0), "an extent must be"),
    ];
    for (setup, words) in table {
        let error = kernel.launch(&setup, &mut Solver::default()).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    assert!(kernel.launch(&grid(1).arg("stride", 1), &mut Solver::default()).unwrap().notes()[0].contains("`stride`"));
}

#[test]
fn damaged_kernels_get_an_error_or_a_verdict() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/cases/triton")).unwrap();
    let mut paths =
        Vec::from_iter(folder.map(|it| it.unwrap().path()).filter(|it| it.extension() == Some("ttir".as_ref())));
    paths.sort();
    let (texts, mut outcomes) = (Vec::from_iter(paths.iter().map(|it| std::fs::read_to_string(it).unwrap())), [0; 2]);
    for_all(1500, |dice| {
        let mut words = Vec::from_iter(texts[dice.below(texts.len())].split_inclusive([' ', '\n']));
        for _ in 0..dice.int(1..=3) {
            let at = dice.below(words.len());
            let alike =
                Vec::from_iter(words.iter().copied().filter(|it| it.bytes().next() == words[at].bytes().next()));
            words[at] = if dice.one_in(8) { "" } else { dice.pick(&alike) };
        }
        let mut solver = Solver::new(Limits::default().steps(2_000_000));
        let reading = Kernel::parse(&words.concat()).and_then(|kernel| kernel.launch(&Setup::default(), &mut solver));
        outcomes[usize::from(reading.map(|it| it.check(&mut solver)).is_ok())] += 1;
    });
    assert!(outcomes.iter().all(|count| *count > 300), "{outcomes:?}");
}

#[test]
fn any_line_ending_is_read() {
    for ending in ["\r", "\r\n"] {
        assert_eq!(race::triton::Kernel::parse(&crate::text("").replace('\n', ending)).unwrap().name(), "k");
    }
}
