//! Times `omega_solve` beside `Solver::solve_dense`, on a file of `solve` cases. `bench/run bindings` runs it.

#![expect(unsafe_code, reason = "it calls as C does")]

use formats::omega::{Outcome, Solver};
use serde_json::Value;
use std::hint::black_box;
use std::time::Instant;

const ROUNDS: usize = 50;

fn cells(problem: &Value, key: &str) -> Vec<i64> {
    let rows = problem[key].as_array().into_iter().flatten();
    rows.flat_map(|row| row.as_array().into_iter().flatten().filter_map(Value::as_i64)).collect()
}

fn nanos(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_nanos() as f64
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: overhead CASES.jsonl")?;
    let (mut solver, handle, mut times) = (Solver::default(), omega_c::omega_solver_new(), Vec::new());
    for line in std::fs::read_to_string(path)?.lines() {
        let problem = &serde_json::from_str::<Value>(line)?["Problem"];
        let (vars, eq, ge) =
            (problem["Vars"].as_array().ok_or("no `Vars`")?.len(), cells(problem, "Eq"), cells(problem, "Ge"));
        let (mut model, mut outcome, mut best) = (vec![0; vars], omega_c::Outcome::Unknown, [f64::MAX; 2]);
        let ([eq_rows, ge_rows], model) = ([&eq, &ge].map(|it| it.len() / (vars + 1)), model.as_mut_ptr());
        for _ in 0..ROUNDS {
            let call = || {
                _ = unsafe {
                    omega_c::omega_solve(handle, vars, eq.as_ptr(), eq_rows, ge.as_ptr(), ge_rows, &mut outcome, model)
                }
            };
            best =
                [best[0].min(nanos(|| drop(black_box(solver.solve_dense(vars, &eq, &ge))))), best[1].min(nanos(call))];
        }
        assert_eq!(outcome == omega_c::Outcome::Unsat, solver.solve_dense(vars, &eq, &ge)? == Outcome::Unsat);
        times.push(best);
    }
    let typical = |side: usize| (times.iter().map(|it| it[side].ln()).sum::<f64>() / times.len() as f64).exp();
    let total = |side: usize| times.iter().map(|it| it[side]).sum::<f64>();
    println!(
        "omega_solve takes {:.0} ns and solve_dense {:.0} ns: {:.3} times as long, and {:.3} in total",
        typical(1),
        typical(0),
        typical(1) / typical(0),
        total(1) / total(0)
    );
    Ok(())
}
