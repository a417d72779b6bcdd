//! Corners of C's control flow, declarations and types, in which a slip gives a wrong verdict. The rows are written as
//! `common/c.rs` says.

#![cfg(feature = "c")]

#[path = "common/c.rs"]
mod c;

use c::assert_verdicts;

#[test]
fn every_way_through_the_code_counts() {
    assert_verdicts(
        "n static int h(int k) { switch (k) { case 0: return 1; } return 0; } @@ `parallel for` FOR(i) a[i] = a[i + h(m)];
        n `parallel for` FOR(i) { int k; do { k = 1; switch (m) { case 0: continue; } k = 0; break; } while (0); a[i] = a[i + k]; }
        y switch (m) { case 1: return; } if (m < 0 || m > 1) return; `parallel for` FOR(i) a[i] = a[i + m];
        ? int k = 0; goto mid; top: k = 1; mid: ; `parallel for` FOR(i) a[i] = a[i + k]; if (k == 0) goto top;
        ? int k = 0; if (m) k = 0; else { top: k = m; } `parallel for` FOR(i) a[i] = a[i + k]; if (k == 0) goto top;
        ? int k; if (m) { one: k = 1; goto mid; } two: k = 0; if (n > 5) goto end; mid: ; end: ; if (n > 5) { `parallel for` FOR(i) a[i] = a[i + k]; } if (s > 1) goto one; if (t > 1) goto two;
        ? int k = 0; if (m) goto in; for (; k < n; k++) { in: a[k] = 0; } `parallel for` FOR(i) a[i] = 1;
        ? int k = 0; switch ((unsigned char)m) { case 4294967297L: k = 1; } `parallel for` FOR(i) a[i] = a[i + k];
        y void abort(void); @@ `parallel for` FOR(i) { do { if (m) abort(); } while (0); a[i] = a[i + m]; }
        n void exit(int); @@ `parallel sections` { `section` { a[0] = 1; exit(0); } `section` a[0] = 2; }",
    );
}

#[test]
fn a_call_that_an_update_may_skip_must_only_read() {
    assert_verdicts(
        "? static int h(int *c) { return ++*c < 5; } @@ int ok = 1; `parallel for reduction(&&:ok)` FOR(i) ok = ok && h(c + i);
        y static int h(int *c) { int v = *c; v++; return v < 5; } @@ int ok = 1; `parallel for reduction(&&:ok)` FOR(i) ok = ok && h(c + i);
        ? int h(int); @@ int bad = 0; `parallel for reduction(||:bad)` FOR(i) bad = bad || h(i);
        ? int h(int); @@ `parallel for reduction(max:m)` FOR(i) m = m > h(i) ? m : h(i);
        ? static int w(int *c) { return ++*c; } static int h(int *c) { return w(c); } @@ int ok = 1; `parallel for reduction(&&:ok)` FOR(i) ok = ok && h(c + i);
        ? static int h(int *c) { return ++*c; } @@ `parallel for reduction(max:m)` FOR(i) if (h(c + i) > m) m = h(c + i);",
    );
}

#[test]
fn an_address_escapes_however_it_is_taken() {
    assert_verdicts(
        "? struct s { int k; }; @@ struct s v = {0}; int old = v.k; g(&(&v)->k); `parallel for` FOR(i) a[i + old] = a[i + v.k];
        l int x = 0; `target` *(&x) = n; total = x;
        n int *k = &(int){0}; g(k); `parallel for` FOR(i) a[i] = a[i + *k];
        ? void *memset(void *, int, unsigned long); @@ long at = m; `parallel for` FOR(i) memset((void *)at, i, 16);
        n int scanf(const char *, ...); @@ int k = 0; const int *p = &k; scanf(\"%d\", (int *)p); `parallel for` FOR(i) a[i] = a[i + k];
        ? void *memset(void *, int, unsigned long); @@ int k; memset(&k, 0, 4); `parallel for` FOR(i) a[i] = a[i + k];
        ? static struct { int k; } v; @@ `parallel for` FOR(i) a[i] = a[i + v.k];
        ? %% int k; int main(void) { `parallel for` for (int i = 0; i < 9; i++) total_of[i] = total_of[i + k]; }
        n %% extern int k; int main(void) { `parallel for` for (int i = 0; i < 9; i++) total_of[i] = total_of[i + k]; }
        ? static int k; @@ `parallel for` FOR(i) a[i] = a[i + k];",
    );
}

#[test]
fn a_declaration_speaks_only_of_its_own_names() {
    assert_verdicts(
        "n typedef struct count { int n; } count_t; void count(int *p) { ++*p; } @@ `parallel for` FOR(i) { count(c); }
        y typedef enum { OFF = 1 } e; @@ e x; `parallel for` FOR(i) a[(OFF) + i] = 0;
        ? int sq(int) __attribute__((const)), next(int); @@ `parallel for` FOR(i) a[i] = next(i);
        ? int *__attribute__((const)) at(int), next(int); @@ `parallel for` FOR(i) a[i] = next(i);
        n void *__attribute__((noreturn)) die(void), init(void); @@ init(); `parallel for` FOR(i) a[0] += i;
        y int next(int), sq(int) __attribute__((const)); @@ `parallel for` FOR(i) a[i] = sq(i);
        y __attribute__((const)) int cube(int), sq(int); @@ `parallel for` FOR(i) a[i] = sq(i);
        y int __attribute__((const)) cube(int), sq(int); @@ `parallel for` FOR(i) a[i] = sq(i);
        n void on(void (*h)(void) __attribute__((noreturn))); @@ on(0); `parallel for` FOR(i) a[0] += i;
        n void init(void); __attribute__((noreturn)) void die(void); init(); `parallel for` FOR(i) a[0] += i;",
    );
}

#[test]
fn types_keep_their_differences() {
    assert_verdicts(
        "n `parallel for` for (unsigned i = 0; i < n; i++) { unsigned k = i >= 1 ? (i - 1) / u : 0; if (k == 0 && i < 2) a[0] += i; }
        n struct s { unsigned x : 3; } v; @@ `parallel for` FOR(i) if ((1 ? -1 : v.x) < 0) a[0] += i;
        ? long p, q; { typedef char T; p = _Alignof(T); } { typedef double T; q = _Alignof(T); } `parallel for` FOR(i) a[i + p] = a[i + q];
        n `parallel for if(_Alignof(char) != _Alignof(double))` FOR(i) a[0] += i;
        n `parallel for if('\\n' != '\\t')` FOR(i) a[0] += i;
        n `parallel for if((int)1.5 != (int)2.5)` FOR(i) a[0] += i;
        y `parallel for` FOR(i) a[i + __builtin_offsetof(struct point, y)] += a[i + __builtin_offsetof(struct point, y)];
        ? `parallel for` FOR(i) a[i + __builtin_offsetof(struct point, x)] += a[i + __builtin_offsetof(struct point, y)];
        ? struct { unsigned x : 1; } v; @@ `parallel sections` { `section` { `critical` v.x = 2; } `section` { `critical` v.x = 1; } }
        y struct { _Bool x : 1; } v; @@ `parallel sections` { `section` { `critical` v.x = 2; } `section` { `critical` v.x = 1; } }
        ? char _Complex *z; @@ `parallel for` FOR(i) ((char *)z)[i] = z[i];
        ? double _Complex *z; @@ `parallel for` FOR(i) ((float _Complex *)z)[i] = z[i];
        y double _Complex *z; @@ `parallel for` FOR(i) z[i] = 2 * z[i] + 1;",
    );
}
