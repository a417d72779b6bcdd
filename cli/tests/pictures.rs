//! `check --svg`.

mod common;

use common::{read, run};

fn picture(arguments: &[&str], stdin: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    let outcome = run(&[&["check", "--svg", file.path().to_str().unwrap()], arguments].concat(), stdin);
    assert!(outcome.status <= 1, "{outcome:?}");
    std::fs::read_to_string(file.path()).unwrap()
}

fn arrows(svg: &str) -> usize {
    // One is in the legend.
    svg.matches("marker-end").count() - 1
}

#[test]
fn the_picture_in_the_manual_is_current() {
    assert_eq!(picture(&["illegal2d.json"], ""), read("../docs/illegal2d.svg"));
}

#[test]
fn a_witness_is_one_arrow_and_a_legal_schedule_has_many() {
    let broken = picture(&["c/stencil.c"], "");
    assert!(broken.contains("Illegal") && broken.contains("a[i - 1][j + 1]") && arrows(&broken) == 1);
    let legal = read("illegal2d.json").replace("[0, 2, 1, 3]", "[0, 1, 2, 3]");
    let kept = picture(&["-"], &legal);
    // Each row's last iteration writes what the next row's first one does.
    assert!(kept.contains("Legal") && arrows(&kept) == 3, "{kept}");
}

#[test]
fn huge_bounds_draw_small() {
    let huge = read("illegal2d.json")
        .replace("[3, 5]", "[1000000000000, 999999999999]")
        .replace("[5, 1]", "[999999999999, 1]");
    let svg = picture(&["-"], &huge);
    assert!(svg.contains("999999999999") && svg.matches("<rect").count() < 200);
}

#[test]
fn names_stay_text() {
    let svg = picture(&["-"], &read("illegal2d.json").replace("\"A\"", r#""</text><script>&\u0001""#));
    assert!(svg.contains("&lt;script&gt;&amp;") && !svg.contains("<script") && !svg.contains('\u{1}'));
}
