//! Writes programs as complete C files, so that real compilers and Archer can check the interpreter.
//!
//! Each file holds a batch of programs and a `main`, which runs the one that its argument numbers. It prints the seed
//! and what the interpreter found, and exits with 1 if a sound program leaves other values than the interpreter did.
//! With no argument, it prints how many programs it has.

use crate::language::{Stmt, Var};
use crate::print::{self, mentions};
use crate::run::{self, Input};
use std::ops::Range;

const INPUT: Input = Input { sizes: [7, 5, 2], data: 0, keeps_histories: false };
const RUNS: u64 = 60;
/// Each array reaches this far on both sides of its pointer.
const REACH: i64 = 512;

const MAIN: &str = r#"
int main(int argc, char **argv) {
  if (argc < 2) return printf("%d\n", (int)(sizeof cases / sizeof *cases)) < 0;
  const struct test *test = &cases[atoi(argv[1])];
  printf("%s\n", test->label);
  fflush(stdout);
  static long memory[8][2 * REACH], expected[8][2 * REACH];
  memcpy(memory, input, sizeof input);
  memcpy(expected, input, sizeof input);
#define AT(array) (void *)(memory[array] + REACH)
  test->run(SIZES, AT(0), AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7));
  if (!test->results) return 0;
  for (const long *it = test->results; it[0] >= 0; it += 3) expected[it[0]][it[1] + REACH] = it[2];
  return memcmp(memory, expected, sizeof memory) != 0;
}
"#;

pub fn file(seeds: Range<u64>) -> String {
    let [n, m, k] = INPUT.sizes;
    let row = |var| (-REACH..REACH).map(|it| format!("{},", run::input(INPUT.data, var, it))).collect::<String>();
    let input = Var::ARRAYS.map(|var| format!("{{{}}},\n", row(var))).concat();
    let mut text = format!(
        "#include <omp.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\
         #define REACH {REACH}\n#define SIZES {n}, {m}, {k}\n\
         static const long input[8][2 * REACH] = {{\n{input}}};\n\
         struct test {{ const char *label; void (*run)(); const long *results; }};\n"
    );
    text += print::THREADPRIVATE;
    let mut cases = String::new();
    for seed in seeds {
        let program = crate::generate::program(seed);
        let Some((label, results)) = expectation(&program) else { continue };
        let (name, support) = (format!("f{seed}"), support(&program));
        text += &format!("#if {support}\n{}#endif\n", print::function(&name, &program));
        cases += &format!("#if {support}\n{{\"{seed} {label}\", {name}, {results}}},\n#endif\n");
    }
    format!("{text}static const struct test cases[] = {{\n{cases}}};\n{MAIN}")
}

/// The compilers that know the program's directives, as a condition for the preprocessor.
fn support(program: &[Stmt]) -> &'static str {
    let text = print::function("f", program);
    let is_transform =
        |line: &str| ["tile", "unroll", "reverse", "interchange"].iter().any(|it| line.contains(&format!("omp {it}")));
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let is_inner =
        lines.windows(2).any(|pair| pair[0].starts_with("for") && !pair[0].ends_with('{') && is_transform(pair[1]));
    let needs_two = |line: &str| line.contains("interchange") || line.contains(',');
    let is_deep = lines.windows(2).any(|pair| is_transform(pair[0]) && needs_two(pair[0]) && is_transform(pair[1]));
    match () {
        // Clang 19 rejects many of these, though OpenMP allows them.
        () if is_inner || is_deep || is_transform(&text) && mentions(program, "simd") => "__GNUC__ >= 15",
        () if mentions(program, "permutation") => "__clang_major__ >= 20",
        () if ["reverse", "interchange"].iter().any(|it| mentions(program, it)) => "__clang_major__ >= 19",
        () if ["tile", "unroll"].iter().any(|it| mentions(program, it)) => "__clang_major__ >= 13 || __GNUC__ >= 15",
        () => "1",
    }
}

/// A word for what the runs show and, for a sound program, its results in C. Gives nothing if the arrays are too short.
fn expectation(program: &[Stmt]) -> Option<(&'static str, String)> {
    let plain = run::plain(program, INPUT)?;
    let runs: Vec<_> = (0..RUNS).map(|seed| run::parallel(program, INPUT, seed)).collect::<Option<_>>()?;
    if plain.results.keys().any(|it| !(-REACH..REACH).contains(&it.1)) {
        return None;
    }
    let label = match () {
        () if runs.iter().any(|it| it.events.used_poison) => "undefined",
        () if runs.iter().any(|it| it.race().is_some()) => "racy",
        () if runs.iter().any(|it| it.failure(&plain).is_some()) => "race-free",
        () => {
            let result = |(&(var, offset), value): (&(Var, i64), &Option<i64>)| {
                Some(format!("{}, {offset}, {}UL, ", Var::ARRAYS.iter().position(|&it| it == var)?, (*value)? as u64))
            };
            let results: Option<String> = plain.results.iter().map(result).collect();
            return Some(("sound", format!("(const long[]){{{}-1}}", results?)));
        }
    };
    Some((label, "0".into()))
}
