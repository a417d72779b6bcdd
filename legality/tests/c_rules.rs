//! A small C nest for each rule of the reader, with its verdict. The rows are written as `common/c.rs` says.

#![cfg(feature = "c")]

#[path = "common/c.rs"]
mod c;

use c::{assert_verdicts, assumptions, findings, letters, source};
use legality::c::{Judgement, Ruling, Source};
use omega::Solver;

#[test]
fn shapes_of_loops() {
    assert_verdicts(
        "y `parallel for` for (long i = 0; n > i; ++i) a[i] = 0;
        n int i; `parallel for` for (i = n; i != 0; i = i - 1) a[i] = a[i - 1];
        y `parallel for` for (int i = 0; i <= n; i = 2 + i) a[i] = a[i + 1];
        n `parallel for` for (int i = 0; i <= n; i = i + TWO) a[i] = a[i + 2];
        y `parallel for` for (short i = n; 0 <= i; i -= 3) a[i] = a[i + 2];
        ? `parallel for` for (int i = 0; i != n; i += 2) a[i] = 0;
        y `parallel for` for (int i = 0; i < n; i += m) a[i] = 0;
        ? `parallel for` for (int i = 1; i < n; i *= 2) a[i] = 0;
        ? `parallel for` for (int i = 0; i < n; i--) a[i] = 0;
        y `parallel for` for (int i = 0; i < n * m; i++) a[i] = 0;
        y `parallel for` for (int i = 0; i < c[0]; i++) a[i] = 0;
        y `reverse` for (int i = 5; i < 3; i++) a[i] = a[i - 1];",
    );
}

#[test]
fn constants_aliases_and_parameters() {
    assert_verdicts(
        "y `parallel for` for (int i = 0; i < FOUR; i++) a[i] = a[i + EIGHT - 4];
        y const short w = 640; `parallel for` for (int i = 0; i < 640; i++) a[i] = a[i + w];
        y const unsigned char w = 200; `parallel for` for (int i = 0; i < 200; i++) a[i] = a[i + w];
        y int h = n / 2; `parallel for` for (int i = 0; i < h; i++) a[i] = a[n - 1 - i];
        y g(&n); int h = n / 2; `parallel for` for (int i = 0; i < h; i++) a[i] = a[n - 1 - i];
        n int h = n; g(&n); `parallel for` FOR(i) a[i] = a[i + h];
        n int h = n; h--; `parallel for` FOR(i) a[i] = a[i + h];
        n int h = n; n++; `parallel for` FOR(i) a[i] = a[i + h];
        n int h = n; g(&h); `parallel for` FOR(i) a[i] = a[i + h];
        n int h = size; g(); `parallel for` for (int i = 0; i < size; i++) a[i] = a[i + h];
        n int *p = c; FOR(k) { int h = m; p[0]++; `parallel for` for (int i = 0; i < m; i++) a[i] = a[i + h]; p = &m; }
        y `parallel for` FOR(i) { int next = 2 * i + 1; a[next] = a[2 * i]; }
        n `parallel for` FOR(i) { unsigned char low = i; a[low] = 0; }
        y `parallel for` for (int i = 0; i < 256; i++) a[(unsigned char)i] = 0;
        ? `parallel for` FOR(i) a[(int)(i * 0.5)] = 0;
        ? `parallel for` FOR(i) a[(int)((double)i / 2)] = 0;
        y `simd` FOR(i) a[i] = a[i + u];
        n `simd` FOR(i) a[i] = a[i + m];",
    );
}

#[test]
fn affine_expressions() {
    assert_verdicts(
        "n `parallel for` for (int i = -1; i < 1; i++) a[i / 2] = 0;
        y `parallel for` for (int i = -3; i < 4; i++) a[i % 4 + 4] = 0;
        n `parallel for` for (int i = 0; i < 5; i++) a[i % -4] = 0;
        y `parallel for` for (int i = 0; i < (n < 4 ? n : 4); i++) a[i] = a[i + 4];
        n `parallel for` FOR(i) a[i < m ? i : m] = 0;
        y `parallel for` FOR(i) if (!(i % 2 || i > m)) a[i] = a[i + 1];
        y `parallel for` FOR(i) a[i] = i < 0 ? a[i + 1] : sqrt(b[i]) + abs(c[i]);
        y `parallel for` FOR(i) a[i] = i < 0 && a[i + 1];
        ? `parallel for` FOR(i) a[i / 0] = 0;",
    );
}

#[test]
fn what_surrounds_a_nest() {
    assert_verdicts(
        "y if (m >= n) { `parallel for` FOR(i) a[i] = a[i + m]; }
        y if (m < n) g(); else { `parallel for` FOR(i) a[i] = a[i + m]; m = 0; }
        n if (m >= n) { m = 1; `parallel for` FOR(i) a[i] = a[i + m]; }
        ? if (m >= n) while (s) { `parallel for` FOR(i) a[i] = a[i + m]; m = 1; }
        n goto in; if (m >= n) { in: `parallel for` FOR(i) a[i] = a[i + m]; }
        ? if (m >= n) { again: `parallel for` FOR(i) a[i] = a[i + m]; m = 1; goto again; }
        y if (!n) goto out; `parallel for` FOR(i) a[i] = 0; out: ;
        y if (m < n) return; `parallel for` FOR(i) a[i] = a[i + m];
        y FOR(k) `parallel for` for (int i = k + 1; i < n; i++) a[i] -= a[k];
        n FOR(k) { k++; `parallel for` for (int i = 0; i < 2; i++) if (k == n) a[0] = i; }
        y ({ if (a && n) ; else g(); }); `parallel for` FOR(i) a[i] = 0;
        y int size = 0; { extern int size; } `parallel for` FOR(i) a[i] = a[i + size];",
    );
}

#[test]
fn memory() {
    assert_verdicts(
        "y `parallel for` FOR(i) { double v[m]; v[0] = a[i]; b[i] = v[0]; }
        n `parallel for` FOR(i) { double v[c[i + 1]]; c[i] = 0; }
        n `parallel for` FOR(i) { typedef double row[c[i + 1]]; c[i] = 0; }
        n `parallel for` FOR(i) { static int calls; calls++; }
        y `parallel for` FOR(i) FOR(j) R[i][j] = R[i][j + 1];
        y g(&A[0]); `parallel for` FOR(i) A[i][0] = 0;
        y g(&R[0]); `parallel for` FOR(i) R[i][0] = 0;
        ? R[1] = R[0]; `parallel for` FOR(i) R[i][0] = 0;
        n double *p = a + 1; `parallel for` FOR(i) a[i] = p[i];
        ? `parallel for` FOR(i) a[i] = b[i]; b = a + 1;
        y `parallel for` FOR(i) { double *row = A[i]; row[0] = 0; }
        y double *p = (double *)malloc(8 * n); `parallel for` FOR(i) p[i] = a[i + 1];
        y double *p = a + 1; `parallel for reduction(+:s)` FOR(i) s += p[i];
        y double *p = a + 1; `parallel for reduction(+:total)` FOR(i) total += p[i];",
    );
}

#[test]
fn flat_subscripts() {
    assert_verdicts(
        "y `parallel for` FOR(i) for (int j = 0; j < 8; j++) a[8 * i + j] = 0;
        n `parallel for` FOR(i) for (int j = 0; j <= 8; j++) a[8 * i + j] = 0;
        y `parallel for` FOR(i) FOR(j) a[j + n * i] += 1;
        y `parallel for` FOR(i) FOR(j) a[(i + 1) * n - 1 - j] += 1;
        n `parallel for` FOR(i) FOR(j) a[i * n + j] = a[(i - 1) * n + j];
        ? `parallel for` FOR(i) FOR(j) a[i * n + j] = a[i * n + j + 1];
        ? `parallel for` FOR(i) FOR(j) a[i * m + j] = 0;
        y `parallel for collapse(2)` FOR(i) for (int j = 0; j < m; j++) FOR(k) a[(i * m + j) * n + k] += 1;
        y `parallel for` FOR(i) FOR(j) FOR(k) a[i * n * n + j * n + k] += 1;
        n `parallel for` FOR(i) FOR(j) FOR(k) a[i * n * n + j * n + k] = a[(i + 1) * n * n + j * n + k];
        y FOR(k) `parallel for` FOR(j) a[k * n + j] = a[(k - 1) * n + j];",
    );
    let found = findings("`parallel for` FOR(i) FOR(j) a[(i + 2) * n + j] = a[(i + 1) * n + j];", &[]);
    let Ruling::Illegal(faults) = &found[0].ruling else { panic!("{found:?}") };
    let conflict = faults[0].conflict.as_ref().unwrap();
    let (split, n) = (&conflict.witness.element, &conflict.witness.params[0]);
    assert_eq!(conflict.element, [&split[0] * n + &split[1]]);
}

#[test]
fn inexact_accesses_never_make_a_directive_illegal() {
    assert_verdicts(
        "? `parallel for` FOR(i) a[c[i]] += 1;
        ? `parallel for` FOR(i) a[i ^ n] = 0;
        y `parallel for` FOR(i) a[i * i] = 0;
        ? `parallel for` FOR(i) FOR(j) a[i * (m / 2 + 1) + j] += 1;
        ? `parallel for` FOR(i) FOR(j) a[i * ((m + 7) / 8 * 8) + j] += 1;
        ? `parallel for` FOR(i) FOR(j) a[i * (m > 1 ? m : 1) + j] += 1;
        ? `parallel for` FOR(i) FOR(j) a[i / 2 * 2 * m + i % 2 * m + j] += 1;
        y `parallel for` FOR(i) FOR(j) a[i * ((n + 7) / 8 * 8) + j] += 1;
        y `parallel for` FOR(i) A[i][c[i]] = b[c[i]];
        ? `parallel for` FOR(i) if (b[i] > 0) a[i] = a[i + 1];
        n `parallel for` FOR(i) { if (a[i + 1] > 0) b[i] = 0; a[i] = 0; }
        ? `parallel for` FOR(i) a[i] = b[i] || a[i + 1];
        y `parallel for` FOR(i) for (int k = c[i]; k < c[i + 1]; k++) a[i] += b[k];
        ? `parallel for` FOR(i) for (int k = c[i]; k < c[i + 1]; k++) a[k] = 0;
        n `parallel for` FOR(i) { a[c[i]] = 0; b[i] = b[i + 1]; }",
    );
}

#[test]
fn what_is_not_modelled_is_undecided() {
    let statements =
        "g(); break; goto*a; return; __asm__(\"\"); i++; n--; a[i]=v; a[i]=modf(s,b); a[i]=_Generic(s,default:1);";
    for statement in statements.split_whitespace() {
        assert_verdicts(&format!("? volatile int v; `parallel for` FOR(i) {{ {statement} }}"));
    }
    assert_verdicts(
        "? `task` s = 1;
        ? `taskwait` ;
        ? `critical` s += 1;
        ? `parallel num_threads(m++)` ;
        ? `metadirective when(user={condition(1)}: parallel)` s = 1;
        n `parallel for` FOR(i) { s = a[i]; g(); }",
    );
}

#[test]
fn regions() {
    assert_verdicts(
        "n `parallel` s = 1;
        y `parallel` { double own = s; own++; }
        y `parallel num_threads(1)` s = 1;
        f `parallel` a[omp_get_thread_num()] = 1;
        n `parallel` a[omp_get_thread_num() / 2] = 1;
        f `parallel` { `atomic` m++; }
        f `parallel reduction(+:s)` s += 1;
        yyy `parallel` { `for` FOR(i) a[i] = 0; `for` FOR(i) b[i] = a[n - 1 - i]; }
        yn `parallel` { `for nowait` FOR(i) a[i] = 0; `for` FOR(i) b[i] = a[n - 1 - i]; }
        ys `parallel` { `for nowait` FOR(i) a[i] = 0; `for` FOR(i) b[i] = a[i]; }
        yyy `parallel` { `for schedule(static) nowait` FOR(i) a[i] = 0; `for schedule(static)` FOR(i) b[i] = a[i]; }
        yn `parallel` { `for schedule(static, 2) nowait` FOR(i) a[i] = 0; `for schedule(static, 3)` FOR(i) b[i] = a[i]; }
        yyy `parallel` { `for nowait` FOR(i) a[i] = 0; `barrier` `for` FOR(i) b[i] = a[0]; }
        yyy `parallel` { `single` s = 1; `for` FOR(i) a[i] = s; }
        yn `parallel` { `masked` s = 1; `for` FOR(i) a[i] = s; }
        yyy `parallel` FOR(k) { `for` FOR(i) a[i] = b[n - 1 - i]; `for` FOR(i) b[i] = a[0]; }
        ny `parallel` FOR(k) { `for` FOR(i) a[i] = b[n - 1 - i]; `for nowait` FOR(i) b[i] = 0; }
        y `parallel sections` { s = 1; `section` t = 2; }
        n `parallel sections` { s = 1; `section` t = s; }
        ?? `parallel` if (omp_get_thread_num()) { `for` FOR(i) a[i] = 0; }",
    );
}

#[test]
fn values_that_stay_in_private_copies() {
    assert_verdicts(
        "l `parallel for private(t)` FOR(i) { t = a[i]; b[i] = t; } a[0] = t;
        y `parallel for private(t)` FOR(i) { t = a[i]; b[i] = t; } t = 0; a[0] = t;
        l int i; `parallel for` for (i = 0; i < n; i++) a[i] = 0; c[0] = i;
        y int i; `simd` for (i = 0; i < n; i++) a[i] = 0; c[0] = i;
        y `parallel for lastprivate(t)` FOR(i) t = a[i]; a[0] = t;
        l `parallel for lastprivate(t)` FOR(i) if (i < m) t = a[i]; a[0] = t;
        l `parallel for private(total)` FOR(i) total = a[i];
        ? `parallel for private(total)` FOR(i) { total = a[i]; b[i] = total; } %% double get(void) { return total; }
        t `simd` FOR(i) { t = a[i]; b[i] = t; }
        u double v[4][4]; `parallel for firstprivate(v)` for (int i = 1; i < 4; i++) for (int j = 0; j < 4; j++) v[i][j] = v[i][j - 1];",
    );
}

#[test]
fn an_assumption_that_the_file_refutes_is_not_made() {
    let rows = "static double G[99][64]; `parallel for` FOR(i) for (int j = 0; j < m; j++) G[i][j] = 0;";
    let call = |m: &str| format!("void h(void) {{ int wide = 65; f(9, {m}, 0, 0, 0, 0, 0, 0, 0, 0); }}");
    assert_verdicts(&format!("y {rows} %% {}\nn {rows} %% {}\nn {rows} %% {}", call("64"), call("65"), call("wide")));
    let tiles = "static double G[99][64]; `parallel for` FOR(i) for (int k = 0; k < m; k++) for (int j = 0; j < 16; j++) G[i][16 * k + j] = 0;";
    assert_verdicts(&format!("y {tiles} %% {}\nn {tiles} %% {}", call("4"), call("5")));
    assert_verdicts(
        "? `parallel for` FOR(i) a[i] = b[i + 1]; %% void h(double *p) { f(9, 0, 0, p, p, 0, 0, 0, 0, 0); }
        y `parallel for` FOR(i) a[i] = b[i + 1]; %% void h(double *p, double *q) { f(9, 0, 0, p, q, 0, 0, 0, 0, 0); f(9, 0, 0, q, p, 0, 0, 0, 0, 0); }",
    );
}

#[test]
fn only_what_is_up_to_the_input_is_assumed() {
    let rows = [
        "int j = 0; while (j < 200) G[i][j++] = 0;",
        "for (int j = 0; j < 9; j++) G[i][1 << j] = 0;",
        "for (int j = 0; j < 20; j++) for (int k = 0; k < 20; k++) G[i][j * k] = 0;",
        "G[i][100 + (c[i] & 1)] = G[i][0];",
        "static const int far[] = {0, 100}; G[i][far[i & 1]] = 0;",
    ];
    rows.iter().for_each(|row| {
        let found = findings(&format!("static double G[99][100]; `parallel for` FOR(i) {{ {row} }}"), &[]);
        assert_ne!(letters(&found), "y", "{row}");
    });
    let copy = "`parallel for` FOR(i) a[i] = b[i + 1];";
    let twice = "void h(double *p) { other(9, 0, 0, p, p, 0, 0, 0, 0, 0); }";
    assert_verdicts(&format!(
        "? `parallel for reduction(+:a[0:4])` FOR(i) a[4 + (c[i] & 3)] += 1;
        ? `parallel for reduction(+:a[0:0])` FOR(i) a[c[i]] += 1;
        ? if (a == b) {{ {copy} }}
        ? if (a != b + 1) return; {copy}
        y if (a != b) {{ {copy} }}
        ? b += a - b; {copy}
        ? a = (double *)4096; b = (double *)4096; {copy}
        ? double *get(int) __attribute__((const)); a = get(1); b = get(1); {copy}
        ? {copy} %% void other() __attribute__((alias(\"f\"))); {twice}
        ? {copy} %% void other() __asm__(\"f\"); {twice}
        y {copy} %% void other(); {twice}
        ? m = 5; `parallel for reduction(&&:m)` FOR(i) m = m && c[i];"
    ));
}

#[test]
fn a_last_value_needs_a_last_iteration() {
    let last = "`parallel for lastprivate(t)` FOR(i) t = i;";
    assert_eq!(assumptions(&format!("{last} if (n < 1) s = t;")), "n >= 1, so that there is a last iteration");
    assert_eq!(assumptions(&format!("if (n > 0) {{ {last} }} s = t;")), "");
    assert_eq!(assumptions("int i; `simd` for (i = 0; i < n; i++) a[i] = 0; for (i = 0; i < n; i++) s += i;"), "");
    assert_verdicts(&format!(
        "? {last} s = t; %% void h(void) {{ f(0, 0, 0, 0, 0, 0, 0, 0, 0, 0); }}
        ? `parallel for lastprivate(t)` for (int i = 0; i < 0; i++) t = i; s = t;
        ? int i, j; `simd collapse(2)` for (i = 0; i < n; i++) for (j = 0; j < i; j++) A[i][j] = 0; m = i + j;"
    ));
}

#[test]
fn what_threads_do_not_share() {
    assert_verdicts(
        "? int *__errno_location(void); `parallel for` FOR(i) a[i] = sqrt(a[i]); m = *__errno_location();
        ? int fesetround(int); fesetround(1); `parallel for` FOR(i) a[i] /= 3;
        ? `parallel for private(t)` FOR(i) R[i] = &t;
        y `parallel for private(t)` FOR(i) { double *p = &t; p = &t; *p = a[i]; a[i] = t; }
        ? `parallel` { `atomic` (*(long *)c)++; `atomic` (*c)++; }
        ?? `parallel private(s)` { s = 0; `for reduction(+:s)` FOR(i) s += a[i]; }",
    );
}

#[test]
fn a_packed_enumeration_is_narrow() {
    assert_verdicts(
        "n enum __attribute__((packed)) E { Z }; `parallel for` for (int i = 0; i < 300; i++) a[(enum E)i] = i;
        n enum E { Z } __attribute__((packed)); `parallel for` for (int i = 0; i < 300; i++) a[(enum E)i] = i;
        y enum E { Z }; `parallel for` for (int i = 0; i < 300; i++) a[(enum E)i] = i;",
    );
}

#[test]
fn a_witness_fits_the_schedule() {
    assert_verdicts(
        "?y `parallel` { `for schedule(static, 1) nowait` FOR(i) a[i] = 0; `masked` s = a[0]; }
        ny `parallel` { `for schedule(static, 1) nowait` FOR(i) a[i] = 0; `masked` s = a[1]; }
        ? `parallel for schedule(static, n)` FOR(i) a[i + 1] = a[i];
        n `parallel for schedule(static, m)` FOR(i) a[i + 1] = a[i];
        ? `parallel for schedule(guided, 2)` for (int i = 0; i < 2; i++) a[0] = i;
        n `parallel for schedule(guided, 2)` FOR(i) a[0] = i;
        ?y `parallel` { `for schedule(static) nowait` FOR(i) a[i] = 0; `masked` s = a[0]; }
        ny `parallel` { `for schedule(static) nowait` FOR(i) a[i] = 0; `masked` s = a[1]; }
        n `parallel for schedule(static) num_threads(4)` for (int i = 0; i < 1000; i++) a[i + 1] = a[i];
        ? `parallel for schedule(static) num_threads(2)` for (int i = 0; i < 1000; i++) if (i < 9) a[0] = i;
        ? `parallel for num_threads(1) firstprivate(t)` FOR(i) { a[i] = t; t = i; }
        ? `parallel for collapse(2) schedule(dynamic, 2)` FOR(i) for (int j = 0; j < 2; j++) a[i] = j;
        n `parallel for collapse(2) schedule(dynamic, 2)` FOR(i) FOR(j) a[i] = j;
        ? int i; `parallel for` `tile sizes(4)` for (i = 0; i < 4; i++) a[i] = 0;
        n int i; `parallel for` `tile sizes(4)` for (i = 0; i < 5; i++) a[i] = 0;",
    );
}

#[test]
fn a_witness_can_happen() {
    let sizes = |row: &str| match findings(row, &[]).remove(0).ruling {
        Ruling::Illegal(faults) => std::collections::BTreeMap::from_iter(faults[0].sizes.clone()),
        other => panic!("{other:?}"),
    };
    assert!(sizes("if (n > 500) { `parallel for` FOR(i) a[0] = i; }")["n"] > 500);
    let shares = sizes("int h = n / m; `parallel for` for (int i = 0; i < h + n; i++) a[0] = i;");
    assert_eq!(shares["n"].div_floor(&shares["m"]).as_ref(), Some(&shares["n / m"]));
    assert_verdicts(
        "? int few(int); if (few(n)) { `parallel for` FOR(i) a[0] = i; } %% int few(int n) { return n < 2; }
        y while (n > 1) n--; `parallel for` FOR(i) a[0] = i;
        ? if (n < 1.5) { `parallel for` FOR(i) a[0] = i; }
        ? `parallel for` FOR(i) a[i] = __builtin_constant_p(a[i + 1]);
        y `parallel for private(t)` FOR(i) (void)t;",
    );
}

#[test]
fn the_released_call_gives_a_fault_with_no_pair_as_unknown() {
    let text = source("`parallel for private(s)` FOR(i) a[i] = s; `parallel` t = 0;");
    let found = Source::new(&text).check(&[], &mut Solver::default()).unwrap();
    assert!(matches!([&found[0].judgement, &found[1].judgement], [Judgement::Unknown(_), Judgement::Illegal(_)]));
}

#[test]
fn unreadable_c_costs_only_its_own_nest() {
    assert_verdicts(
        "?n `simd` FOR(i) { a[i] = s ?: t; } `simd` FOR(i) b[i + 1] = b[i];
        ?y `simd` FOR(i) if (s ?: t) a[i] = 0; else a[i] = 1; `simd` FOR(i) b[i] = 0;
        y __auto_type x = m + 1; void *to = &&end; `simd` FOR(i) b[i] = 0; end: ;
        ? double v[9]; { __auto_type v = a + 1; `simd` FOR(i) v[i] = b[i]; }
        ? int h = n; h = h ?: 1; `parallel for` FOR(i) a[i] = a[i + h];
        y [[maybe_unused]] __int128 wide = 0; `simd` for (__int128 i = 0; i < n; i++) a[i] = 0;",
    );
}
