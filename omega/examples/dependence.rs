//! Can `a[2*i + 3*j]` and `a[6*i + offset]` touch one element in different iterations of
//! `0 <= i < 100, 0 <= j <= 1`? If so, how close can those iterations be?

use omega::{Optimum, Solver, System};

fn main() {
    let mut system = System::new();
    let [i, j, later] = system.vars(["i", "j", "i'"]);
    system.require(i.at_least(0).and(i.less_than(later)).and(later.less_than(100)).and(j.within(0..=1)));
    let mut solver = Solver::default();

    for offset in [-31, 1] {
        system.push();
        system.require((2 * i + 3 * j).equals(6 * later + offset));
        match solver.minimize(&system, later - i) {
            Optimum::Attained(distance, model) => {
                println!(
                    "offset {offset}: the least distance is {distance}, from i = {} to i = {}",
                    model[i], model[later]
                );
            }
            Optimum::Unsat => {
                let answer = solver.prove(&system);
                let is_proved = answer.proof().is_some_and(|proof| proof.check(&system).is_ok());
                println!("offset {offset}: independent (proof checked: {is_proved})");
            }
            other => println!("offset {offset}: {other:?}"),
        }
        system.pop();
    }
}
