//! Small programs for what is followed beyond one loop: calls, orphans, devices, closed forms and waits.
//!
//! The rows are written as `common/c.rs` says.

#![cfg(feature = "c")]

#[path = "common/c.rs"]
mod c;

use c::{assert_verdicts, assumptions, findings, letters, source};
use legality::c::{Ruling, Source};
use omega::Solver;

#[test]
fn calls_in_the_same_file() {
    assert_verdicts(
        "y double h(double); `parallel for` FOR(i) a[i] = h(a[i]); %% double h(double x) { return x < 0 ? 0 : x; }
        n double h(double); `parallel for` FOR(i) a[i] = h(a[i]); %% double h(double x) { size++; return x; }
        n int h(int); `parallel for` FOR(i) a[h(i)] = i; %% int h(int x) { return x / 2; }
        y int h(int); `parallel for` FOR(i) a[h(i)] = i; %% int h(int x) { if (x < 4) return x; return x + 1; }
        n int h(int); `parallel for` FOR(i) a[h(i)] = i; %% int h(int x) { if (x < 4) return x; return x - 1; }
        n int h(unsigned char); `parallel for` FOR(i) a[h(i * 64)] = i; %% int h(unsigned char x) { return x; }
        n double h(void); `parallel for` FOR(i) a[i] = h(); %% double h(void) { static double last; return last += 1; }
        y void h(double *, int); `parallel for` FOR(i) h(a + i * m, m); %% void h(double *p, int n) { FOR(j) p[j] = 0; }
        n void h(double *, int); `parallel for` FOR(i) h(a + i * 4, 5); %% void h(double *p, int n) { FOR(j) p[j] = 0; }
        y void h(double *); `parallel for private(t)` FOR(i) { h(&t); a[i] = t; } %% void h(double *p) { *p = 1; }
        u void h(double *); `parallel for private(t)` FOR(i) { h(&t); a[i] = t; } %% void h(double *p) { *p += 1; }
        y void h(double *, double); `parallel for reduction(+:s)` FOR(i) h(&s, a[i]); %% void h(double *p, double x) { *p += x; }
        ? double h(double, double); `parallel for reduction(+:s)` FOR(i) s = h(s, a[i]); total = s; %% double h(double x, double y) { return x + y; }
        y int h(int); `parallel for` for (int i = 0; i < h(n); i++) a[i] = 0; %% int h(int x) { return x - 1; }
        y void h(double); `parallel for` FOR(i) h(a[i]); %% void h(double x) { `atomic` total += x; }
        ? int h(int); `parallel for` FOR(i) a[i] = h(i); %% int h(int x) { return x ? h(x - 1) : 0; }
        ? int h(int); `parallel for` FOR(i) a[i] = h(i); %% __attribute__((weak)) int h(int x) { return x; }
        ? int h(int); `parallel for` FOR(i) a[i] = h(i); %% int h(int x) { again: if (x--) goto again; return x; }
        ? double h(void); `parallel for private(total)` FOR(i) { total = i; a[i] = h(); } %% double h(void) { return total; }
        ? int h(int *); `parallel for` FOR(i) { int k = i; a[k + h(&k)] = 0; } %% int h(int *p) { *p = 0; return 0; }
        ? double h(double *); `parallel for private(t)` FOR(i) a[i] = h(&t) + t; %% double h(double *p) { return *p = 1; }
        y double h(double) __attribute__((const)); `parallel for` FOR(i) total_of[i] = h(i);
        y double h(double *) __attribute__((pure)); `parallel for` FOR(i) a[i] = h(b);
        ? double h(double *) __attribute__((pure)); `parallel for` FOR(i) a[i] = h(a);
        ? double h(int) __attribute__((pure)); `parallel for` FOR(i) total_of[i] = h(i);
        ? double h(double **) __attribute__((pure)); `parallel for` FOR(i) R[0][i] = h(R);",
    );
    assert!(
        assumptions("int h(int) __attribute__((pure)); `parallel for` FOR(i) a[i] = h(i);")
            .contains("`h` does not read `a`")
    );
}

#[test]
fn the_library() {
    let head = "int printf(const char *, ...); void exit(int), free(void *); double omp_get_wtime(void);";
    assert_verdicts(&format!(
        "f {head} `parallel` printf(\"%d\", omp_get_thread_num());
        ? {head} `parallel for` FOR(i) printf(\"%d\", i);
        y {head} `parallel for ordered` FOR(i) {{ `ordered` printf(\"%d\", i); }}
        n {head} `reverse` FOR(i) printf(\"%d\", i);
        y {head} `parallel for` FOR(i) {{ if (a[i] < 0) {{ printf(\"no\"); exit(1); }} b[i] = a[i]; }}
        y {head} `parallel for` FOR(i) {{ double *p = malloc(8); *p = i; a[i] = *p; free(p); }}
        y {head} `parallel for` FOR(i) a[i] = omp_get_wtime();
        y __builtin_assume(m >= n); `parallel for` FOR(i) a[i] = a[i + m];
        y `assume holds(m >= n)` {{ `parallel for` FOR(i) a[i] = a[i + m]; }}
        n `assume holds(m >= n)` {{ s = 1; }} `parallel for` FOR(i) a[i] = a[i + m];"
    ));
    assert!(
        assumptions(&format!("{head} `parallel for` FOR(i) if (a[i] < 0) exit(1);")).contains("`exit` is not reached")
    );
}

#[test]
fn orphaned_constructs() {
    assert_verdicts(
        "y `for` FOR(i) { t = a[i]; b[i] = t; }
        n `for` FOR(i) { total = a[i]; b[i] = total; }
        n `for` FOR(i) a[i] = a[i + 1];
        yn `for nowait` FOR(i) a[i] = 1; `for` FOR(i) b[i] = a[i + 1];
        n size = 1; `for` FOR(i) a[i] = 0;
        u `for` FOR(i) s += a[i];
        ? `for` FOR(i) { b[0] = a[i]; a[i] = b[0] * 2; }
        ? c[m] = 0; `for` FOR(i) a[i] = 0;
        y if (n < 2) return; `for` FOR(i) a[i] = 0;
        ? if (omp_get_thread_num()) return; `for` FOR(i) a[i] = 0;
        yn `for` FOR(i) { `simd` FOR(j) A[i][j] = j ? A[i][j - 1] : 0; }
        yy void h(double *, double *); `parallel` { double own[1]; h(a, own); } %% void h(double *a, double *t) { `for` for (int i = 0; i < 9; i++) { *t = a[i]; a[i] = *t * 2; } }
        n void h(double *, double *); `parallel` h(a, b); %% void h(double *a, double *t) { `for` for (int i = 0; i < 9; i++) { *t = a[i]; a[i] = *t * 2; } }
        n void h(double *); `parallel` { h(a); h(a + 1); } %% void h(double *a) { `for nowait` for (int i = 0; i < 9; i++) a[i] = 0; }
        y %% static void h(void) { `for` for (int i = 0; i < 9; i++) total += i; } int main(void) { h(); }
        n %% static void h(void) { `for` for (int i = 0; i < 9; i++) total += i; } void other(void) { h(); }",
    );
    assert!(assumptions("`for` FOR(i) a[i] = 0;").contains("all threads call `f` with the same arguments"));
}

#[test]
fn threadprivate_variables() {
    let own = "static double x; `threadprivate(x)`";
    assert_verdicts(&format!(
        "y {own} `parallel for` FOR(i) {{ x = a[i]; b[i] = x; }}
        y static _Thread_local double x; `parallel for` FOR(i) {{ x = a[i]; b[i] = x; }}
        y {own} x = s; `parallel for copyin(x)` FOR(i) a[i] = x;
        u {own} x = s; `parallel for` FOR(i) a[i] = x;
        y {own} x = s; `parallel for num_threads(1)` FOR(i) a[i] = x;
        ? {own} `parallel for` FOR(i) a[i] = x;
        l {own} x = 0; `parallel for copyin(x)` FOR(i) x = a[i]; total = x;
        ff {own} `parallel copyin(x)` {{ `for` FOR(i) x += a[i]; `critical` total += x; }}
        yy {own} `parallel` {{ `single copyprivate(x)` x = s; }} total = x;
        n static double x; `parallel for` FOR(i) {{ x = a[i]; b[i] = x; }} %% void h(void) {{ {own} x = 1; }}
        ? {own} `taskloop` FOR(i) {{ x = a[i]; b[i] = x; }}"
    ));
}

#[test]
fn teams_tasks_and_loop() {
    let all = "teams distribute parallel for";
    assert_verdicts(&format!(
        "y `{all}` FOR(i) a[i] = b[i];
        n `{all}` FOR(i) a[i] = a[i + 1];
        y `{all} reduction(+:s)` FOR(i) s += a[i];
        y `{all}` FOR(i) {{ `atomic` s += a[i]; }}
        n `{all}` FOR(i) {{ `critical` s += a[i]; }}
        y `{all} num_teams(1)` FOR(i) {{ `critical` s += a[i]; }}
        y `teams num_teams(1) thread_limit(1)` `distribute parallel for` FOR(i) a[i] = a[i + 1];
        n `{all}` FOR(i) a[omp_get_thread_num()] += 1;
        n `teams` `distribute parallel for reduction(+:s)` FOR(i) s += a[i];
        y `teams reduction(+:s)` `distribute parallel for reduction(+:s)` FOR(i) s += a[i];
        n `teams private(t)` `distribute parallel for` FOR(i) {{ t = a[i]; b[i] = t; }}
        yn `teams` {{ `distribute` FOR(i) a[i] = 0; `distribute` FOR(i) b[i] = a[i + 1]; }}
        yy `teams distribute` FOR(i) {{ `parallel for` FOR(j) A[i][j] = 0; }}
        y `parallel loop` FOR(i) a[i] = 0;
        n `loop bind(thread)` FOR(i) a[i] = a[i + 1];
        yy `teams loop` FOR(i) {{ `loop` FOR(j) A[i][j] = 0; }}
        y `taskloop` FOR(i) {{ t = a[i]; b[i] = t; }}
        n `taskloop shared(t)` FOR(i) {{ t = a[i]; b[i] = t; }}
        l `taskloop` FOR(i) t = a[i]; total = t;
        n `parallel masked taskloop` FOR(i) {{ t = a[i]; b[i] = t; }}
        n `taskloop grainsize(4)` FOR(i) a[i] = a[i + 1];
        y `parallel masked taskloop reduction(+:s)` FOR(i) s += a[i];
        ? `taskloop nogroup` FOR(i) a[i] = 0;"
    ));
}

#[test]
fn the_maps_of_a_device() {
    let all = "target teams distribute parallel for";
    assert_verdicts(&format!(
        "y `{all} map(to: a[0:n]) map(from: b[0:n])` FOR(i) b[i] = a[i];
        l `{all} map(to: a[0:n], b[0:n])` FOR(i) b[i] = a[i];
        u `{all} map(from: a[0:n])` FOR(i) a[i] += 1;
        ? `{all} map(from: a[0:n + 1])` FOR(i) a[i] = 1;
        l `{all} map(a[0:n - 1])` FOR(i) a[i] = 1;
        ? `{all} map(to: a[0:n])` FOR(i) a[i] += 1;
        y `{all} reduction(+:s)` FOR(i) s += a[i]; total = s;
        l `target` `teams distribute reduction(+:s)` FOR(i) s += a[i]; total = s;
        y `target map(s)` `teams distribute reduction(+:s)` FOR(i) s += a[i]; total = s;
        y `target defaultmap(tofrom: scalar)` s = 1; total = s;
        ? FOR(k) {{ `target` {{ a[k] = m++; }} }}
        yy int i; `{all}` for (i = 0; i < n; i++) a[i] = 0; `{all}` for (i = 0; i < n; i++) b[i] = 0;
        yy `target data map(a[0:n])` {{ `{all} map(to: a[0:n])` FOR(i) a[i] = 1; }}
        ?y `target data map(a[0:n])` {{ `{all}` FOR(i) a[i] = 1; s = a[0]; }}
        ? `target map(to: R[0][0:4])` R[0][0] = 1;
        ?y? `target data map(s)` {{ `{all} reduction(+:s)` FOR(i) s += a[i]; `{all} map(to: b[0:n])` FOR(i) b[i] /= s; }}
        y `target map(to: a[0:9]) map(from: a[0:9])` a[0] += 1;
        ?? `target data map(a[0:9]) if(m)` {{ `target map(to: a[0:9])` a[7] = 1; }}
        ?? `target data map(a[0:9]) device(0)` {{ `target device(1)` a[7] = 1; }}
        yy `target data map(a[0:9]) if(m)` {{ `target if(m)` a[7] = 1; }}
        ?yy `target data map(n)` {{ `target map(n)` n = 5; `target` FOR(i) a[i] = 1; }}
        ? double *p = &s; `target map(p[0:1]) map(from: t)` {{ *p = 1; t = s; }}
        ? `target map(a[0:4]) map(from: b)` b = a + 1; *b = 0;
        ? `target map(size)` size++; %% `declare target(size)`
        ? int h(void); size = 3; `target map(from: m)` m = h(); %% int h(void) {{ return size; }}
        ? `{all} nowait` FOR(i) a[i] = 1;"
    ));
    assert!(assumptions(&format!("`{all} map(a[0:m])` FOR(i) a[i] = 1;")).contains("m >= n"));
}

#[test]
fn closed_forms() {
    assert_verdicts(
        "y `parallel for` FOR(i) { double *p = a + i * m; for (int j = 0; j < m; j++) *p++ = 0; }
        ? `parallel for` FOR(i) { double *p = a + i * m; FOR(j) *p++ = 0; }
        n `parallel for` FOR(i) { int k = 4 * i; for (int j = 0; j < 3; j++) { a[k] = 0; k += 2; } }
        y `parallel for` FOR(i) { int k = 4 * i; for (int j = 0; j < 3; j++) k++; a[k] = a[4 * i]; }
        ? `parallel for` FOR(i) { int k = 4 * i; for (int j = 0; j < 4; j++) { a[k] = 0; k += c[j]; } }
        ? `parallel for` FOR(i) { double *p = a + 2 * i; for (int j = 0; j < 2; j++) { *p = 0; p = b; } }
        y `parallel for` for (double *p = a; p < a + n; p++) *p = 0;
        n `parallel for` for (double *p = a; p != a + n; p++) p[0] = p[1];
        f `parallel` for (int i = omp_get_thread_num(); i < n; i += omp_get_num_threads()) a[i] = 0;
        f `parallel` { int me = omp_get_thread_num(), all = omp_get_num_threads(); for (int i = n * me / all; i < n * (me + 1) / all; i++) a[i] = 0; }
        y `parallel for` for (int k = 0; k < n; k += m) for (int i = k; i < k + m && i < n; i++) a[i] = 0;
        n `parallel for` for (int k = 0; k < n; k += m) for (int i = k; i <= k + m; i++) a[i] = 0;
        y `parallel for` FOR(i) R[i / m][i % m] = 0;
        n `parallel for` FOR(i) a[i / m] = 0;
        y `parallel for linear(m:2)` FOR(i) { a[m] = 0; m += 2; }
        y `simd linear(a)` FOR(i) *a++ = 0;
        u `parallel for linear(m:2)` FOR(i) { a[m] = 0; m += 1; }
        n `parallel for linear(m)` FOR(i) { a[m] = a[m + 1]; m++; }
        ? `parallel for` for (int i = 1; i < n; i++) { double (*p)[n - i] = (void *)a; p[i][0] = i; }
        ? `parallel for private(t)` FOR(i) { double *p = m ? &t : &s; a[i] = *p; }
        y double *p = 0; if (m) p = R[0]; `parallel for` FOR(i) p[i] = a[i + 1];
        ? double *p = b; if (m) p = a; `parallel for` FOR(i) p[i] = a[i + 1];",
    );
}

#[test]
fn waits_between_iterations() {
    let nest = "`parallel for ordered(2)` for (int i = 1; i < n; i++) for (int j = 1; j < n; j++)";
    let (sinks, source) = ("`ordered depend(sink: i - 1, j) depend(sink: i, j - 1)`", "`ordered depend(source)`");
    let single = "`parallel for ordered(1)` for (int i = 3; i < n; i++)";
    assert_verdicts(&format!(
        "y {nest} {{ {sinks} A[i][j] = A[i - 1][j] + A[i][j - 1] + A[i - 1][j - 1]; {source} }}
        n {nest} {{ {sinks} if (j + 1 < n) A[i][j] = A[i - 1][j + 1]; {source} }}
        n {nest} {{ {sinks} {source} A[i][j] = A[i - 1][j]; }}
        n {nest} {{ A[i][j] = A[i - 1][j]; {sinks} {source} }}
        y {single} {{ `ordered doacross(sink: i - 1)` a[i] = a[i - 3]; `ordered doacross(source:)` }}
        n {single} {{ `ordered depend(sink: i - 2)` a[i] = a[i - 3]; {source} }}
        ? {single} {{ if (c[i]) {{ `ordered depend(sink: i - 1)` }} a[i] = a[i - 1]; {source} }}
        ? {single} {{ `ordered depend(sink: i - 1)` a[i] = a[i - 1]; }}
        ?? {single} {{ FOR(k) {{ `ordered depend(sink: i - 1)` }} a[i] = a[i - 1]; {source} }}
        ? {single} {{ `ordered depend(sink: i + 1)` a[i] = 0; {source} }}
        ? int x = 0; `parallel` {{ int seen = 0; while (!seen) {{ `atomic read` seen = x; }} }}"
    ));
}

#[test]
fn what_the_user_states_of_an_array() {
    let scatter = "`parallel for` FOR(i) a[c[i]] += 1;";
    let rows = "`parallel for` FOR(i) for (int k = c[i]; k < c[i + 1]; k++) a[k] = 0;";
    for (row, fact, other) in [(scatter, "distinct(c)", "sorted(c)"), (rows, "sorted(c)", "distinct(c)")] {
        assert!(findings(row, &[])[0].hints[0].contains(fact), "{row}");
        assert_eq!([fact, other].map(|it| letters(&findings(row, &[it.into()]))), ["y", "?"], "{row}");
    }
    let stated = |row: &str| Source::new(&source(row)).constructs(&["distinct(c)".into()], &mut Solver::default());
    assert_eq!(letters(&stated("`parallel for` FOR(i) a[c[i / 2]] += 1;").unwrap()), "?");
    assert_eq!(letters(&stated("`parallel for` FOR(i) a[((char *)c)[i]] += 1;").unwrap()), "?");
    assert!(stated("`parallel for` FOR(i) { c[i] = 0; a[c[i]] += 1; }").is_err());
}

#[test]
fn reassociation_is_asked_for_and_said() {
    let judge = |body: &str| {
        let text = source(&format!("`interchange` FOR(i) FOR(j) {{ {body} }} total = s;"));
        [false, true]
            .map(|it| Source::new(&text).reassociate(it).constructs(&[], &mut Solver::default()).unwrap().remove(0))
    };
    let [strict, loose] = judge("s += A[i][j];");
    assert!(strict.ruling.is_legal() == Some(false) && strict.hints[0].contains("--reassociate"));
    assert!(
        matches!(&loose.ruling, Ruling::Legal(all) if all.iter().any(|it| it.contains("`s` by `+` may be reassociated")))
    );
    assert_eq!(letters(&judge("s += A[i][j]; s *= 2;")), "nn");
    assert_eq!(letters(&judge("s += 1; A[i][j] = s;")), "nn");
}

#[test]
fn a_scop_needs_no_function() {
    let text = "#pragma scop\nfor (i = 1; i < min(N, M); i++) { x = y[i][i]; z[i] = z[i - 1] + x; }\n#pragma endscop\n";
    let scops = Source::new(text).scops(&[], &mut Solver::default()).unwrap();
    let program = scops[0].program.as_ref().unwrap();
    assert_eq!((program.params(), program.statements().len()), (&["M".to_owned(), "N".to_owned()][..], 2));
}

#[test]
fn what_no_result_can_show_is_not_called_illegal() {
    assert_verdicts(
        "?y `parallel` { double own = 1; `sections` { { `simd reduction(*:own)` FOR(i) if (i < 0) own *= 2; } `section` b[0] = own; } }
        ? double r = 0; `teams distribute parallel for reduction(+:r)` FOR(i) r = a[i];
        d double r = 0; `teams distribute parallel for reduction(+:r)` FOR(i) r = a[i]; total = r;
        yy `simd reduction(+:s)` FOR(i) `reverse` FOR(j) s += A[i][j]; total = s;",
    );
}
