//! Programs with products in their subscripts, bounds and schedules, against running them.

mod common;

use common::dice::{Dice, Tally, for_all, points};
use common::is_legal;
use legality::{AffineSchedule, Program, Steps, Verdict};
use omega::Stop;

/// A term as text, and its value at `[N, B, i, j]`.
type Spelt = (&'static str, fn([i64; 4]) -> i64);

const SUBSCRIPTS: [Spelt; 8] = [
    ("i*N + j", |[n, _, i, j]| i * n + j),
    ("(i - 1)*N + j + 1", |[n, _, i, j]| (i - 1) * n + j + 1),
    ("(i - 1)*N + j", |[n, _, i, j]| (i - 1) * n + j),
    ("j*N + i", |[n, _, i, j]| j * n + i),
    ("i*B + j", |[_, b, i, j]| i * b + j),
    ("i*j", |[_, _, i, j]| i * j),
    ("(i*N + j) mod B", |[n, b, i, j]| (i * n + j) % b),
    ("floor((i*(i + 1)) / 2) + j", |[_, _, i, j]| i * (i + 1) / 2 + j),
];

const KEYS: [Spelt; 9] = [
    ("i", |[_, _, i, _]| i),
    ("j", |[_, _, _, j]| j),
    ("floor(i / B)", |[_, b, i, _]| i / b),
    ("floor(j / B)", |[_, b, _, j]| j / b),
    ("i mod B", |[_, b, i, _]| i % b),
    ("i*N + j", |[n, _, i, j]| i * n + j),
    ("i*B + j", |[_, b, i, j]| i * b + j),
    ("floor((i + j) / B)", |[_, b, i, j]| (i + j) / b),
    ("(B - 2)*i", |[_, b, i, _]| (b - 2) * i),
];

fn program(assume: &str, bound: &str, write: &str, read: &str) -> Program {
    let builder = Program::builder(["N", "B"]).assume(assume).statement("S", ["i", "j"]).order(["i", "j"]);
    let builder = builder.domain(format!("0 <= i < N and 0 <= j < N and {bound}"));
    builder.writes(format!("A[{write}]")).reads(format!("A[{read}]")).build().unwrap()
}

fn compare(dice: &mut Dice, tally: &mut Tally) {
    let (write, read, is_cut) = (dice.pick(&SUBSCRIPTS), dice.pick(&SUBSCRIPTS), dice.one_in(3));
    let key = [dice.list(1..=2, |dice| dice.pick(&KEYS)), KEYS[..2].to_vec()].concat();
    let program = program("1 <= N <= 4 and 1 <= B <= 3", if is_cut { "i*j < N*B" } else { "true" }, write.0, read.0);
    let is_kept = points(&[1..=4, 1..=3]).iter().all(|sizes| {
        let all =
            points(&[0..=sizes[0] - 1, 0..=sizes[0] - 1]).into_iter().map(|it| [sizes[0], sizes[1], it[0], it[1]]);
        let runs = Vec::from_iter(all.filter(|[n, b, i, j]| !is_cut || i * j < n * b));
        let key_of = |run| Vec::from_iter(key.iter().map(|term| term.1(run)));
        let meet = |x, y| write.1(x) == write.1(y) || write.1(x) == read.1(y) || read.1(x) == write.1(y);
        runs.iter().enumerate().all(|(at, y)| runs[..at].iter().all(|x| !meet(*x, *y) || key_of(*x) < key_of(*y)))
    });
    let schedule = AffineSchedule::new(&program).order("S", key.iter().map(|term| term.0)).unwrap();
    let prepared = program.prepare().unwrap();
    let proved = prepared.checker().prove(&schedule).unwrap();
    assert_eq!(is_legal(&proved.verdict), is_kept, "{} {} {key:?} {is_cut}", write.0, read.0);
    assert_eq!(proved.certificate.map(|proofs| prepared.verify(&schedule, &proofs).is_ok()), is_kept.then_some(true));
    tally.add(is_kept);
}

#[test]
fn verdicts_and_certificates_equal_the_oracle() {
    let mut tally = Tally::default();
    for_all(200, |dice| compare(dice, &mut tally));
    tally.assert_mixed();
}

#[test]
fn tiles_of_any_size_on_flat_arrays() {
    let tiles = Steps::new().tile_by([("i", "B"), ("j", "2B")]);
    let check = |assume: &str, read: &str, steps: &Steps| {
        program(assume, "0 < j < N - 1", "i*N + j", read).prepare().unwrap().checker().check(steps).unwrap()
    };
    assert!(is_legal(&check("B >= 1", "(i - 1)*N + j - 1", &tiles)));
    assert!(!is_legal(&check("B >= 1", "(i - 1)*N + j + 1", &tiles)));
    assert!(is_legal(&check(
        "B >= 1",
        "(i - 1)*N + j + 1",
        &Steps::new().skew("j", "i", 1).tile_by([("i", "B"), ("j", "B")])
    )));
    assert!(check("true", "(i - 1)*N + j - 1", &tiles).witness().unwrap().params[1] < 0);
}

#[test]
fn a_certificate_with_products_does_not_pass_for_another_schedule() {
    let prepared = program("B >= 1", "0 < j < N - 1", "i*N + j", "(i - 1)*N + j").prepare().unwrap();
    let (tiles, reversed) = (Steps::new().tile_by([("i", "B")]), Steps::new().tile_by([("i", "-B")]));
    let proofs = prepared.checker().prove(&tiles).unwrap().certificate.unwrap();
    assert!(proofs.iter().any(|it| it.proof.certificate().is_some()));
    assert!(prepared.verify(&tiles, &proofs).is_ok() && prepared.verify(&reversed, &proofs).is_err());
}

#[test]
fn an_open_product_is_named_and_hides_no_witness() {
    let builder = || {
        let builder = Program::builder(["N"]).statement("S", ["i"]).domain("1 <= i < N").order(["i"]);
        builder.writes("A[2i*i]").statement("T", ["j"]).domain("1 <= j < N").order(["j", "1"]).reads("A[j*j]")
    };
    let (reversed, prepared) = (Steps::new().reverse("i"), builder().build().unwrap().prepare().unwrap());
    let mut checker = prepared.checker();
    assert_eq!(checker.check(&reversed).unwrap(), Verdict::Unknown(Stop::Product));
    assert!(matches!(checker.open_product(), Some("(2i)*i" | "j*j")), "{:?}", checker.open_product());
    let prepared = builder().writes("B[j]").reads("B[j - 1]").build().unwrap().prepare().unwrap();
    assert!(prepared.checker().check(&reversed).unwrap().witness().is_some());
}
