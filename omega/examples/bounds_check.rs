//! Proves that an access in a tiled loop is in bounds, and finds the bug in a careless version.
//!
//! ```c
//! for (t = 0; 16*t < n; t++)
//!     for (i = 16*t; i < min(16*t + 16, n); i++)
//!         a[i] = 0;    /* a has n elements */
//! ```

use omega::{Solver, System, Term, Validity};

fn main() {
    let mut names = System::new();
    let [n, t, i] = names.vars(["n", "t", "i"]);
    let in_bounds = i.at_least(0).and(i.less_than(n));
    let mut solver = Solver::default();

    for end in [Term::min(16 * t + 16, n), 16 * t + 16] {
        let runs = t.at_least(0).and((16 * t).less_than(n)).and(i.at_least(16 * t)).and(i.less_than(&end));
        print!("i < {}: ", end.named(names.names()));
        match solver.implies(&runs, &in_bounds) {
            Validity::Holds => println!("a[i] is always in bounds"),
            Validity::Fails(model) => println!("a[{}] is out of bounds when n = {}", model[i], model[n]),
            Validity::Unknown(stop) => println!("undecided: {stop}"),
        }
    }
}
