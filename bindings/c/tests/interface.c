// The installed library, as a C99 program sees it. `tools/test` builds and runs this.

#define _POSIX_C_SOURCE 200809L

#include <omega.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static omega_solver *solver;

#define CHECK(claim) ((claim) ? (void)0 : fail(__LINE__, #claim))
#define SAYS(words) CHECK(strstr(omega_message(solver), words))
#define COUNT(array) (sizeof(array) / sizeof *(array))

static void fail(int line, const char *claim) {
    fprintf(stderr, "interface.c:%d: %s\n  message: %s\n", line, claim, omega_message(solver));
    exit(1);
}

static const int64_t PUGH[] = {11, 13, -27, -11, -13, 45, 7, -9, 10, -7, 9, 4};

static void matrices_agree_with_enumeration(void) {
    uint32_t seed = 1;
    int sat = 0;
    for (int round = 0; round < 2000; round++) {
        int64_t ge[7][3] = {{1, 0, 6}, {-1, 0, 6}, {0, 1, 6}, {0, -1, 6}}, model[2];
        for (int cell = 0; cell < 9; cell++) {
            seed = seed * 1664525 + 1013904223;
            ge[4 + cell / 3][cell % 3] = (int64_t)(seed >> 16) % 19 - 9;
        }
        omega_outcome outcome;
        CHECK(omega_solve(solver, 2, ge[6], 1, ge[0], 6, &outcome, model) == OMEGA_OK);
        int found = 0;
        for (int x = -6; x <= 6; x++) {
            for (int y = -6; y <= 6; y++) {
                int holds = ge[6][0] * x + ge[6][1] * y + ge[6][2] == 0;
                for (int row = 4; row < 6; row++) holds &= ge[row][0] * x + ge[row][1] * y + ge[row][2] >= 0;
                found |= holds && (outcome != OMEGA_SAT || (x == model[0] && y == model[1]));
            }
        }
        CHECK(outcome == (found ? OMEGA_SAT : OMEGA_UNSAT));
        sat += found;
    }
    CHECK(sat > 200 && sat < 1800);
}

static void bad_arguments_get_a_status(void) {
    omega_outcome outcome = OMEGA_SAT;
    int64_t model[2] = {7, 7};
    CHECK(omega_solve(NULL, 2, NULL, 0, PUGH, 4, &outcome, NULL) == OMEGA_BAD_ARGUMENT && outcome == OMEGA_UNKNOWN);
    CHECK(omega_solve(solver, 2, NULL, 1, PUGH, 4, &outcome, NULL) == OMEGA_BAD_ARGUMENT);
    SAYS("`eq` is null");
    CHECK(omega_solve(solver, 2, NULL, 0, PUGH, 4, NULL, NULL) == OMEGA_BAD_ARGUMENT);
    CHECK(omega_solve(solver, 2, NULL, 0, PUGH, (size_t)-1, &outcome, NULL) == OMEGA_BAD_ARGUMENT);
    CHECK(omega_solve(solver, SIZE_MAX, NULL, 0, PUGH, 1, &outcome, NULL) == OMEGA_BAD_ARGUMENT);
    CHECK(omega_solve(solver, SIZE_MAX, NULL, 0, NULL, 0, &outcome, NULL) == OMEGA_OK && outcome == OMEGA_UNKNOWN);
    SAYS("memory limit");
    CHECK(omega_solve(solver, 0, NULL, 0, NULL, 0, &outcome, NULL) == OMEGA_OK && outcome == OMEGA_SAT);
    CHECK(omega_set_limits(solver, NAN, 0, 0) == OMEGA_BAD_ARGUMENT);

    // x = INT64_MAX and y = 4x.
    const int64_t wide[] = {1, 0, -INT64_MAX, 4, -1, 0};
    CHECK(omega_solve(solver, 2, wide, 2, NULL, 0, &outcome, model) == OMEGA_OVERFLOW);
    CHECK(outcome == OMEGA_SAT && model[0] == 7 && model[1] == 7);
    CHECK(omega_solve(solver, 2, wide, 2, NULL, 0, &outcome, NULL) == OMEGA_OK);

    const char *result = "";
    omega_legality legality = OMEGA_LEGAL;
    CHECK(omega_run(solver, "solve", "\xff", NULL, NULL, &result, NULL) == OMEGA_BAD_ARGUMENT && !result);
    CHECK(omega_run(solver, NULL, "{}", NULL, NULL, &result, NULL) == OMEGA_BAD_ARGUMENT);
    CHECK(omega_run(solver, "solve", NULL, NULL, NULL, &result, NULL) == OMEGA_BAD_INPUT);
    CHECK(omega_check_isl(solver, NULL, "{ }", &legality) == OMEGA_BAD_ARGUMENT && legality == OMEGA_UNDECIDED);
    CHECK(omega_report(solver, NULL, &result) == OMEGA_BAD_ARGUMENT);
    CHECK(!omega_program_param(NULL, 0) && !omega_program_statement(NULL, 0, NULL) && *omega_message(NULL));
    omega_cancel(NULL);
    omega_solver_free(NULL);
    omega_program_free(NULL);
}

static omega_program *stencil(void) {
    omega_program *program;
    CHECK(omega_program_from_isl(solver, "[n] -> { S[y, x] : 0 < y < n and 0 <= x < n }", "{ S[y, x] -> A[y - 1, x + 1] }",
                                 "{ S[y, x] -> A[y, x] }", "{ S[y, x] -> [y, x] }", NULL, &program) == OMEGA_OK);
    return program;
}

static void schedules_in_each_form(void) {
    omega_program *program = stencil();
    omega_legality legality;
    const char *result;
    size_t counters;
    CHECK(!strcmp(omega_program_statement(program, 0, &counters), "S") && counters == 2);
    CHECK(!strcmp(omega_program_param(program, 0), "n") && !omega_program_param(program, 1));

    CHECK(omega_check_isl(solver, program, "{ S[y, x] -> [y, -x] }", &legality) == OMEGA_OK && legality == OMEGA_LEGAL);
    CHECK(omega_check_isl(solver, program, "{ }", NULL) == OMEGA_BAD_ARGUMENT);
    CHECK(omega_report(solver, NULL, &result) == OMEGA_BAD_ARGUMENT);
    CHECK(omega_check_isl(solver, program, "{ S[y, x] -> [z] ", &legality) == OMEGA_BAD_INPUT);
    SAYS("column");
    CHECK(legality == OMEGA_UNDECIDED && omega_report(solver, NULL, &result) == OMEGA_BAD_ARGUMENT);

    const int64_t plain[] = {1, 0, 0, 0, 0, 1, 0, 0}, skewed[] = {1, 0, 0, 0, 1, 1, 0, 0}, tiles[] = {8, 8};
    const size_t outer = 0;
    omega_rows rows = {plain, COUNT(plain), 2, tiles, 2, NULL, 0};
    CHECK(omega_check_rows(solver, program, &rows, &legality) == OMEGA_OK && legality == OMEGA_ILLEGAL);
    rows.cells = skewed;
    CHECK(omega_check_rows(solver, program, &rows, &legality) == OMEGA_OK && legality == OMEGA_LEGAL);
    rows.parallel = &outer, rows.parallel_count = 1;
    CHECK(omega_check_rows(solver, program, &rows, &legality) == OMEGA_OK && legality == OMEGA_ILLEGAL);
    rows.depth = SIZE_MAX;
    CHECK(omega_check_rows(solver, program, &rows, &legality) == OMEGA_BAD_ARGUMENT);

    CHECK(omega_check_json(solver, program, "{\"Steps\": [{\"Interchange\": [\"y\", \"x\"]}]}", &legality) == OMEGA_OK);
    omega_program_free(program);
    CHECK(legality == OMEGA_ILLEGAL && omega_report(solver, "{\"FindLegal\": true}", &result) == OMEGA_OK);
    CHECK(strstr(result, "\"Array\":\"A\"") && strstr(result, "\"Skew\""));
    CHECK(omega_report(solver, "{\"Format\": \"svg\"}", &result) == OMEGA_OK && strstr(result, "<svg"));

    CHECK(omega_program_from_json(solver, "{\"Progam\": {}}", &program) == OMEGA_BAD_INPUT && !program);
    SAYS("did you mean `Program`");
}

static void commands_take_json(void) {
    const char *result, *problem = "{\"Vars\": [\"x\"], \"Constraints\": [\"2x = 1\"]}";
    int status;
    CHECK(omega_run(solver, "solve", problem, NULL, "{\"Proof\": true}", &result, &status) == OMEGA_OK && status == 0);
    // A result may be the next call's input.
    CHECK(omega_run(solver, "verify", problem, result, NULL, &result, &status) == OMEGA_OK);
    CHECK(strstr(result, "\"Verified\":true"));
    CHECK(omega_run(solver, "implies", "{ [i] }", "{ [0] }", "{\"Input\": \"isl\"}", &result, &status) == OMEGA_OK);
    CHECK(status == 1);
    CHECK(omega_run(solver, "slove", problem, NULL, NULL, &result, &status) == OMEGA_BAD_INPUT && status == 2);
    SAYS("did you mean `solve`");
}

// Forty pigeons in 39 holes, by disequalities, which takes for ever.
static void *endless(void *result) {
    static char text[32768];
    char *end = text + sprintf(text, "{ [p0");
    for (int a = 1; a < 40; a++) end += sprintf(end, ", p%d", a);
    end += sprintf(end, "] : true");
    for (int a = 0; a < 40; a++) {
        end += sprintf(end, " and 0 <= p%d < 39", a);
        for (int b = 0; b < a; b++) end += sprintf(end, " and p%d != 2p%d - p%d", a, b, a);
    }
    strcpy(end, " }");
    // The main thread's polling may hold the solver for an instant.
    while (omega_run(solver, "solve", text, NULL, "{\"Input\": \"isl\"}", result, NULL) == OMEGA_BUSY) continue;
    return NULL;
}

static void limits_and_cancelling(void) {
    omega_outcome outcome;
    CHECK(omega_set_limits(solver, 0, 3, 0) == OMEGA_OK);
    CHECK(omega_solve(solver, 2, NULL, 0, PUGH, 4, &outcome, NULL) == OMEGA_OK && outcome == OMEGA_UNKNOWN);
    SAYS("step limit");
    omega_cancel(solver);
    CHECK(omega_set_limits(solver, 0, 0, 0) == OMEGA_OK);
    omega_program *program;
    CHECK(omega_program_from_isl(solver, "{ S[i] : 0 <= i < 9 }", "{ }", "{ }", "{ S[i] -> [i] : i >= 0 }", NULL, &program) ==
          OMEGA_STOPPED);

    pthread_t thread;
    const char *result;
    CHECK(!pthread_create(&thread, NULL, endless, &result));
    while (omega_set_limits(solver, 0, 0, 0) != OMEGA_BUSY) nanosleep(&(struct timespec){0, 1000000}, NULL);
    CHECK(omega_solve(solver, 2, NULL, 0, PUGH, 4, &outcome, NULL) == OMEGA_BUSY);
    omega_cancel(solver);
    CHECK(!pthread_join(thread, NULL) && strstr(result, "cancelled"));
    CHECK(omega_solve(solver, 2, NULL, 0, PUGH, 4, &outcome, NULL) == OMEGA_OK && outcome == OMEGA_UNSAT);
}

static void *search(void *program) {
    omega_solver *own = omega_solver_new();
    // 150 nested quotients need more stack than this thread has.
    char deep[4096], *end = deep + sprintf(deep, "{ S[y, x] -> [y, ");
    for (int level = 0; level < 150; level++) end += sprintf(end, "floor(");
    end += sprintf(end, "x");
    for (int level = 0; level < 150; level++) end += sprintf(end, "/2)");
    strcpy(end, "] }");
    omega_legality legality;
    CHECK(omega_check_isl(own, program, deep, &legality) == OMEGA_OK && legality == OMEGA_LEGAL);
    for (int64_t skew = -50; skew < 50; skew++) {
        const int64_t cells[] = {skew, 1, 0, 0, 1, 0, 0, 0};
        omega_rows rows = {cells, COUNT(cells), 2, NULL, 0, NULL, 0};
        CHECK(omega_check_rows(own, program, &rows, &legality) == OMEGA_OK);
        CHECK(legality == (skew >= 1 ? OMEGA_LEGAL : OMEGA_ILLEGAL));
    }
    omega_solver_free(own);
    return NULL;
}

static void small_threads_share_a_program(void) {
    omega_program *program = stencil();
    pthread_t threads[4];
    pthread_attr_t small;
    CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 128 << 10));
    for (size_t at = 0; at < COUNT(threads); at++) CHECK(!pthread_create(&threads[at], &small, search, program));
    for (size_t at = 0; at < COUNT(threads); at++) CHECK(!pthread_join(threads[at], NULL));
    pthread_attr_destroy(&small);
    omega_program_free(program);
}

int main(void) {
    solver = omega_solver_new();
    matrices_agree_with_enumeration();
    bad_arguments_get_a_status();
    schedules_in_each_form();
    commands_take_json();
    limits_and_cancelling();
    small_threads_share_a_program();
    omega_solver_free(solver);
    printf("omega %s: the C tests pass\n", omega_version());
}
