//! Released problems that are not JSON. Each `NAME.EXT` has its saved result in `NAME.EXT.saved`.

mod common;

use common::{read, run};
use serde_json::Value;

#[test]
fn each_saved_result_verifies() {
    for name in ["script.smt2", "set.isl"] {
        let [problem, result] = [format!("released/1/{name}"), format!("released/1/{name}.saved")];
        assert_eq!(run(&["verify", &problem, &result], "").result()["Verified"], true, "{name}");
    }
}

#[test]
fn a_kernel_keeps_its_verdict_and_its_lines() {
    let saved: Value = serde_json::from_str(&read("released/1/kernel.ttir.saved")).unwrap();
    let result = run(&["race", "released/1/kernel.ttir", "--grid", "2", "--format", "json"], "").result();
    for key in ["/Race", "/Races/0/FirstLine", "/Races/0/SecondLine", "/Races/0/Tensor"] {
        assert!(saved.pointer(key).is_some() && result.pointer(key) == saved.pointer(key), "{key}: {result}");
    }
}
