//! A small C nest for each kind of directive and clause, with its verdict. The rows are written as `common/c.rs` says.

#![cfg(feature = "c")]

#[path = "common/c.rs"]
mod c;

use c::{assert_verdicts, assumptions, findings, letters};
use legality::c::{Rule, Ruling};

#[test]
fn directives_that_reorder() {
    assert_verdicts(
        "y `tile sizes(4, 4)` FOR(i) for (int j = 1; j < n; j++) A[i + 1][j] = A[i][j - 1];
        n `tile sizes(4, 4)` FOR(i) FOR(j) A[i + 1][j + 1] = A[i][j];
        n `tile sizes(4, 4)` FOR(i) FOR(j) A[i + 1][j] = A[i][j + 1];
        y `reverse` `tile sizes(4)` for (int i = 3; i < 7; i++) a[i] = a[i - 1];
        n `reverse` `tile sizes(4)` for (int i = 3; i < 8; i++) a[i] = a[i - 1];
        y `stripe sizes(3)` FOR(i) a[i + 3] = a[i];
        n `stripe sizes(3)` FOR(i) a[i + 1] = a[i];
        y `interchange permutation(2, 3, 1)` FOR(i) FOR(j) FOR(k) A[j][k] += 1;
        n `interchange permutation(3, 1, 2)` FOR(i) FOR(j) FOR(k) A[i][j + k] += 1;
        y `unroll` FOR(i) a[c[i]] = a[i];
        y `unroll full` for (int i = 0; i < 4; i++) s += a[i];
        y `parallel for` `unroll partial(2)` FOR(i) a[i / 2] += 1;
        y `reverse` `tile sizes(1)` `reverse` FOR(i) s += a[i];
        y `parallel for` `tile sizes(2, 2)` `interchange` FOR(i) FOR(j) A[i + 1][j] = A[i][j];
        y `fuse` { FOR(i) a[i] = 0; for (int i = 1; i < n; i++) b[i] = a[i - 1]; }
        n `fuse` { FOR(i) a[i] = 0; for (int i = 1; i < n; i++) b[i] = a[i]; }
        y `fuse looprange(2, 2)` { FOR(i) a[i] = 0; FOR(i) b[i] = a[i + 1]; FOR(i) c[i] = b[i]; }
        n `fuse looprange(1, 2)` { FOR(i) a[i] = 0; FOR(i) b[i] = a[i + 1]; FOR(i) c[i] = b[i]; }
        y int i; `fuse` { for (i = 0; i < n; i++) a[i] = 0; for (i = 0; i < m; i++) b[i] = 0; }
        ? int i; `fuse` { for (i = 0; i < n; i++) a[i] = 0; FOR(j) b[j] = i; }
        yn `reverse` FOR(i) { `reverse` for (int j = 1; j < n; j++) A[i][j] = A[i][j - 1]; }
        y int j; `reverse` FOR(i) for (j = 0; j < n; j++) A[i][j] = 0;
        y `interchange` FOR(i) FOR(j) { t = A[i][j]; A[i][j] = t * t; }
        y `interchange` FOR(i) FOR(j) { t = A[i][j]; A[i][j] = t * t; } a[0] = t;
        y `interchange` FOR(i) FOR(j) { total = A[i][j]; A[i][j] = total; }
        n `interchange` FOR(i) FOR(j) s += A[i][j];
        ? `tile sizes(m)` FOR(i) a[i] = 0;
        ? `tile sizes(2) apply(grid: reverse)` FOR(i) a[i] = 0;
        ? `split counts(2, omp_fill)` FOR(i) a[i] = 0;
        ? `fuse depth(2)` { FOR(i) FOR(j) ; FOR(i) FOR(j) ; }
        ? `fuse looprange(2, 2)` { FOR(i) ; FOR(i) ; }
        ? `interchange` FOR(i) a[i] = 0;
        ? `interchange` FOR(i) { a[i] = 0; FOR(j) A[i][j] = 0; }
        ? `interchange` FOR(i) for (int j = 0; j < i; j++) A[i][j] = 0;
        ?? `interchange` FOR(i) `simd` FOR(j) A[i][j] = 0;
        ? `interchange` `tile sizes(2)` FOR(i) FOR(j) A[i][j] = 0;
        ? `reverse` `unroll` FOR(i) a[i] = 0;",
    );
}

#[test]
fn kinds_that_compilers_have_judged_wrongly() {
    assert_verdicts(
        "n for (int l = 0; l < 3; l++) `interchange` FOR(i) FOR(j) A[3 * l + 9 * i + 9][j] = A[l + 4 + 9 * i][j + 1];
        y for (int l = 0; l < 2; l++) `interchange` FOR(i) FOR(j) A[3 * l + 9 * i + 9][j] = A[l + 4 + 9 * i][j + 1];
        n `interchange` for (unsigned p = 0; p < u; p++) for (unsigned k = 1; k < u; k++) a[k - 1] = a[k];
        y `interchange` for (unsigned p = 0; p < u; p++) for (unsigned k = 1; k < u; k++) a[k] *= 2;
        ? `reverse` FOR(i) a[i * m] = i;
        y if (m > 0) `reverse` FOR(i) a[i * m] = i;
        n if (m > 0) `reverse` FOR(i) { a[i * m] = 1; a[(i + 1) * m] = 2; }
        n `reverse` for (long r = 0; r < 3000000000L; r++) a[7 * r] = a[11 * r + 9000000001L];
        y `reverse` for (long r = 0; r < 1200000000L; r++) a[7 * r] = a[11 * r + 9000000001L];
        n `tile sizes(3, 2)` for (int y = 0; y < 6; y++) for (int x = 1; x < 4; x++) A[y][x] = A[y + 1][x - 1];
        y `tile sizes(3, 2)` for (int y = 0; y < 6; y++) for (int x = 1; x < 3; x++) A[y][x] = A[y + 1][x - 1];
        n `interchange` FOR(i) FOR(j) FOR(k) { c[k]--; A[i][j] = c[k]; }",
    );
}

#[test]
fn parallel_loops_and_private_variables() {
    assert_verdicts(
        "y `parallel for if(0) num_threads(1) schedule(static, 2) proc_bind(close) default(none) shared(a)` FOR(i) a[0] = i;
        n `parallel for simd safelen(2)` FOR(i) a[i] = a[i + 4];
        y `parallel for collapse(2)` FOR(i) for (int j = 0; j < i; j++) A[i][j] = A[j][i];
        n `parallel for collapse(2)` FOR(i) FOR(j) a[i] += 1;
        n int j; `parallel for` FOR(i) for (j = 0; j < n; j++) A[i][j] = 0;
        y int j; `parallel for private(j)` FOR(i) for (j = 0; j < n; j++) A[i][j] = 0;
        y `parallel for lastprivate(t)` FOR(i) { t = a[i]; b[i] = t; }
        u `parallel for firstprivate(t)` FOR(i) { b[i] = t; t = a[i]; }
        u `parallel for private(t)` FOR(i) { if (i % 2) t = a[i]; b[i] = t; }
        u `parallel for private(t)` FOR(i) { for (int j = 0; j < m; j++) t = a[j]; b[i] = t; }
        u double v[4]; `parallel for private(v)` FOR(i) { v[0] = a[i]; b[i] = v[1]; }
        n `parallel for firstprivate(a)` FOR(i) a[0] = i;
        yn `parallel private(t)` { double x; `for` FOR(i) { x = t = a[i]; b[i] = x + t; } `for` FOR(i) s = 0; }
        n `parallel` { static double x; `for` FOR(i) { x = a[i]; b[i] = x; } }
        yy `parallel reduction(+:s)` `for` FOR(i) s += a[i];
        ?? `parallel` { int me = g(); `for` FOR(i) a[i + me] = 0; }
        ?? `parallel` { g(); `for` FOR(i) a[i] = 0; }
        y `for` FOR(i) a[i] = 0;
        n `parallel` FOR(i) a[i] = 0;
        y `target` `parallel for` FOR(i) a[i] = 0;
        yy `parallel` `for nowait` FOR(i) a[i] = 0;",
    );
    let uncovered = "simd linear(val(m));taskloop nogroup;target nowait;\
        simd reduction(inscan, +:s);simd reduction(mine:s);parallel for default(private);paralel for";
    uncovered.split(';').for_each(|directive| assert_verdicts(&format!("? `{directive}` FOR(i) FOR(j) A[i][j] = 0;")));
}

#[test]
fn reductions() {
    assert_verdicts(
        "y `parallel for reduction(+:s, m)` FOR(i) { s = a[i] + s; s -= b[i]; if (c[i]) m++; }
        d `parallel for reduction(+:s)` FOR(i) s = a[i] - s;
        d `parallel for reduction(+:s)` FOR(i) s *= a[i];
        d `parallel for reduction(+:s)` FOR(i) s += s * a[i];
        d `parallel for reduction(+:s)` FOR(i) b[i] = s += a[i];
        y `parallel for reduction(+:s)` FOR(i) { `atomic` s += a[i]; }
        y `simd reduction(max:s) reduction(min:t)` FOR(i) { s = fmaxf(a[i], s); t = t < a[i] ? t : a[i]; }
        y `parallel for reduction(max:s)` FOR(i) if (a[i] > s) s = a[i];
        d `parallel for reduction(max:s)` FOR(i) s = fmin(s, a[i]);
        y `parallel for reduction(+:s)` FOR(i) s = c[i] ? s + 1 : s;
        y `parallel for reduction(*:s, m)` FOR(i) { m = -m; m <<= 1; s += s; s = s + s * a[i]; }
        ? `parallel for reduction(+:s)` FOR(i) s = (float)s + (float)a[i];
        y `parallel for reduction(&&:m)` FOR(i) m = m && a[i];
        d `parallel for reduction(&&:m)` FOR(i) m = m && (a[i] = 1);
        y `parallel for reduction(+:a[:m])` FOR(i) a[c[i]] += 1;
        y `parallel for reduction(+:a[0:4])` FOR(i) a[i % 4] += 1;
        d `parallel for reduction(+:a[0:4])` FOR(i) a[i % 5] += 1;
        d double v[8]; `parallel for reduction(+:v[2:])` FOR(i) v[i % 8] += 1;
        y `parallel for reduction(+:A[:n][:n])` FOR(i) FOR(j) A[j][j] += 1;
        d `parallel for reduction(+:A[1][0:2])` FOR(i) A[1][i % 3] += 1;",
    );
}

#[test]
fn atomic_critical_and_ordered() {
    assert_verdicts(
        "y `parallel for` FOR(i) { `atomic update` a[c[i]] += b[i]; }
        n `parallel for` FOR(i) { `atomic` s += 1; b[i] = s; }
        n `parallel for` FOR(i) { `atomic` a[i] += a[i + 1]; }
        ? `parallel for` FOR(i) { `atomic capture` c[i] = m++; }
        ? `parallel for` FOR(i) { `critical(x)` s += 1; `critical(x)` { s *= 2; } }
        n `parallel for` FOR(i) { `critical(x)` s += 1; `critical` s *= 2; }
        n `reverse` FOR(i) { `critical` s += a[i]; }
        y `parallel for ordered` FOR(i) { `ordered` a[i + 1] = a[i]; }
        n `parallel for ordered` FOR(i) a[i + 1] = a[i];
        ny `parallel for ordered` FOR(i) { `parallel for ordered` FOR(j) { `ordered` s += 1; } }",
    );
}

#[test]
fn simd() {
    assert_verdicts(
        "y `simd simdlen(8) aligned(a:32)` FOR(i) a[i] = a[i + 1];
        n `simd` FOR(i) a[i + 1] = a[i];
        y `simd` FOR(i) { a[i + 1] = 0; b[i] = a[i]; }
        n `simd` FOR(i) { a[i] = 0; b[i] = a[i + 1]; }
        n `simd` FOR(i) a[0] = i;
        y `simd safelen(4)` for (int i = 0; i < n; i += 2) a[i + 8] = a[i];
        n `simd safelen(5)` for (int i = 0; i < n; i += 2) a[i + 8] = a[i];
        n `simd collapse(2)` FOR(i) FOR(j) A[i + 1][j] = A[i][j];
        n `simd` FOR(i) FOR(j) { A[i + 1][j] = 0; R[i][j] = A[i][j + 1]; }
        ? int i; `simd` `tile sizes(2)` for (i = 0; i < n; i++) a[i] = 0;
        y int i; `simd private(i)` `tile sizes(2)` for (i = 0; i < n; i++) a[i] = 0;
        ? `parallel for simd firstprivate(t)` FOR(i) { t = a[i]; b[i] = t; }
        y `parallel for simd firstprivate(t)` FOR(i) b[i] = t;
        ? `simd` FOR(i) for (int j = c[i]; j < n; j++) A[i + 1][j + 1] = A[i][j];",
    );
}

#[test]
fn hints() {
    let hints = |body: &str| findings(body, &[]).remove(0).hints;
    let offers = |body: &str, text: &str| assert!(hints(body).iter().any(|it| it.contains(text)), "{:?}", hints(body));
    offers("int j; `parallel for` FOR(i) for (j = 0; j < n; j++) s += A[i][j];", "add `private(j) reduction(+:s)`");
    offers("`parallel for` FOR(i) { t = a[i]; b[i] = t; } s = t;", "add `lastprivate(t)`");
    offers("`parallel for private(s)` FOR(i) s *= a[i];", "use `reduction(*:s)` in place");
    offers("`parallel for shared(t)` FOR(i) b[i] = t = a[i];", "use `private(t)` in place");
    offers("`parallel for` for (long i = 0; i < n; i++) a[i] = a[i + u];", "n >= 0 && u >= n");
    offers("`simd` FOR(i) a[i + 7] = a[i];", "`safelen(7)` is the most");
    offers("`interchange permutation(2, 1, 3)` FOR(i) FOR(j) FOR(k) A[k][i + j] += 1;", "`permutation(");
    offers("`stripe sizes(4)` FOR(i) a[i + 3] = a[i];", "`sizes(3)`");
    offers("`parallel for` FOR(i) a[i] = a[i + m];", "it is legal if");
    assert_eq!(hints("FOR(k) `parallel for` FOR(i) if (k == 2) a[i + 1] = a[i];"), [""; 0]);

    let padded = "`parallel for` FOR(i) FOR(j) a[i * m + j] = 0;";
    let condition = hints(padded)[0].split('`').nth(1).unwrap().to_owned();
    assert_eq!(letters(&findings(padded, &[condition])), "y");
}

#[test]
fn a_legal_verdict_lists_only_what_it_assumed() {
    let reversed = "int i; `reverse` for (i = 0; i < n; i++) a[i] = 0;";
    assert!(assumptions(reversed).is_empty() && assumptions(&format!("{reversed} m = i;")).contains("plain value"));
    let halved = "double G[9][64]; m *= 2; `parallel for` FOR(i) for (int j = 0; j < m; j++) G[i][j] = 0;";
    assert!(assumptions(halved).starts_with("(the earlier m) <= 32"));
    assert_eq!(assumptions("`simd` FOR(i) a[i] = 0;"), "");
    assert_eq!(assumptions("`simd` FOR(i) a[i] = b[i];"), "different pointers do not overlap");
    assert_eq!(assumptions("`simd` FOR(i) R[i][0] = 0;"), "different pointers do not overlap");
    let rows = "double G[9][64], H[9][32]; `parallel for` FOR(i) { for (int j = 0; j < m; j++) G[i][j] = 0; FOR(j) H[i][j] = 0; }";
    assert_eq!(assumptions(rows), "m <= 64 && n <= 32, so that subscripts stay in their rows");
    assert!(assumptions("`parallel for` FOR(i) { `atomic` s += 1; }").contains("atomic"));
}

#[test]
fn one_fault_hides_no_other() {
    let rules = |row| {
        let faults = findings(row, &[]).into_iter().flat_map(|it| match it.ruling {
            Ruling::Illegal(faults) => faults,
            _ => Vec::new(),
        });
        let mut rules = Vec::from_iter(faults.map(|fault| fault.rule));
        rules.sort();
        rules
    };
    let offloaded =
        "`target teams distribute parallel for map(to:b[0:n]) map(a[0:n+1])` FOR(i) { a[i] = a[i + 1]; b[i] = 1; }";
    assert_eq!(rules(offloaded), [Rule::Race, Rule::LostValue]);
    let unscheduled = "`parallel` { `for nowait` FOR(i) a[i] = 0; `for` FOR(i) { b[i] = a[i]; b[i] += a[i + 1]; } }";
    assert_eq!(rules(unscheduled), [Rule::Race, Rule::Schedule]);
    let shadowed = "`simd` FOR(i) { t = b[i]; b[i] = t; { static double t; t += 1; } }";
    assert_eq!(rules(shadowed), [Rule::Race, Rule::SimdTemporary]);
    assert_eq!(findings("`simd` FOR(i) { t = b[i]; a[c[i]] += t; }", &[])[0].doubts.len(), 1);
}

#[test]
fn a_safelen_claims_only_what_was_shown() {
    let hints = |row| findings(row, &[]).remove(0).hints.join("; ");
    assert!(hints("`simd` FOR(i) a[i + 2000000] = a[i];").contains("`safelen(1048575)` is legal"));
    assert!(hints("`simd` FOR(i) { a[i + 7] = a[i]; s = s * 2 + b[i]; }").contains("the most that the arrays allow"));
}

#[test]
fn an_inner_map_may_carry_another_section() {
    assert_verdicts("?y `target data map(a[0:4])` { `target map(a[4:4])` a[5] = 1; }");
}
