// Omega: exact answers to compilers' integer questions. This header suits C99 and C++.
//
// - A pointer must be valid for its stated length during the call, and text is UTF-8 that ends with a zero.
//   An array of length 0 may be NULL. Nothing that you pass is kept. An output must not overlap an input.
// - An omega_solver belongs to one thread at a time. An omega_program may be shared between threads.
// - A failed call leaves its reason in omega_message. No call aborts, unless memory runs out.
//
// Made by cbindgen from bindings/c/src.

#ifndef OMEGA_H
#define OMEGA_H

#include <stddef.h>
#include <stdint.h>

// Whether a call worked. Unsat, illegal and undecided are answers, and come with `OMEGA_OK`.
typedef enum omega_status {
    // The answer has been stored.
    OMEGA_OK = 0,
    // A pointer is null or misaligned, a length cannot be right, or text is not UTF-8.
    OMEGA_BAD_ARGUMENT = 1,
    // The problem was refused. The message names the place and the cause.
    OMEGA_BAD_INPUT = 2,
    // The system is sat, but a value of its model does not fit `int64_t`. `omega_run` gives it whole.
    OMEGA_OVERFLOW = 3,
    // Another thread is inside a call on this solver. The message is not changed.
    OMEGA_BUSY = 4,
    // A bug in Omega. The solver is still usable.
    OMEGA_INTERNAL = 5,
    // The time limit was reached, or the call was cancelled, while a program was read.
    OMEGA_STOPPED = 6,
} omega_status;

// Whether a system has an integer point.
typedef enum omega_outcome {
    // A limit was reached, which the message names. Also stored when a call fails.
    OMEGA_UNKNOWN = 0,
    // It has one.
    OMEGA_SAT = 1,
    // It has none.
    OMEGA_UNSAT = 2,
} omega_outcome;

// Whether a schedule keeps every dependence. Compare it with `OMEGA_LEGAL`: it is not a Boolean.
typedef enum omega_legality {
    // `omega_report` gives the reason. Also stored when a call fails.
    OMEGA_UNDECIDED = 0,
    // It keeps all.
    OMEGA_LEGAL = 1,
    // It breaks one. `omega_report` gives the witness.
    OMEGA_ILLEGAL = 2,
} omega_legality;

// A program that is ready for any number of schedules. It never changes, so threads may share it.
typedef struct omega_program omega_program;

// Limits and scratch memory. Use it from one thread at a time; only `omega_cancel` may be called meanwhile.
typedef struct omega_solver omega_solver;

// A schedule as rows of integers. Instances with equal times may run in any order.
typedef struct omega_rows {
    // `depth` rows for each statement in turn. A row has a coefficient for each counter of its statement, then one for
    // each parameter, then a constant.
    const int64_t *cells;
    // How many numbers there are in all.
    size_t cell_count;
    // The rows of one statement.
    size_t depth;
    // Tile sizes for the first rows. The tiles' numbers come before all rows in the time.
    const int64_t *tiles;
    // May be 0.
    size_t tile_count;
    // The positions of the time that run in parallel, counted from 0 and from the first tile.
    const size_t *parallel;
    // May be 0.
    size_t parallel_count;
} omega_rows;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as "0.1.0".
const char *omega_version(void);

// A solver that gives each call 5 seconds and 512 MiB.
struct omega_solver *omega_solver_new(void);

// Frees a solver that no thread is using. `NULL` is allowed.
void omega_solver_free(struct omega_solver *solver);

// Sets the time, the work and the memory for each later call. 0 means no limit. Steps count alike on every machine.
enum omega_status omega_set_limits(struct omega_solver *solver, double seconds, uint64_t steps, size_t mebibytes);

// Leaves the call that is under way undecided, or else the next one that asks something. Any thread may call this at any time.
void omega_cancel(const struct omega_solver *solver);

// Why the latest call failed, why its system is unknown, or the notes beside its result. It is never `NULL`, and lasts
// until the next call that returns a status.
const char *omega_message(const struct omega_solver *solver);

// Whether some integers satisfy all rows. The matrices are row-major, and are read in place. A row has `vars` coefficients
// and then a constant; its sum must be 0 in `eq`, and 0 or more in `ge`. `model` is `NULL` or has room for `vars` values,
// which are written if the system is sat and all of them fit.
enum omega_status omega_solve(struct omega_solver *solver,
                              size_t vars,
                              const int64_t *eq,
                              size_t eq_rows,
                              const int64_t *ge,
                              size_t ge_rows,
                              enum omega_outcome *outcome,
                              int64_t *model);

// Reads a program in isl's terms: a union set, two union maps, and its own order as a union map or a schedule tree.
// `context` is a set of the parameters, or `NULL`. On failure `*program` is `NULL`.
enum omega_status omega_program_from_isl(struct omega_solver *solver,
                                         const char *domain,
                                         const char *reads,
                                         const char *writes,
                                         const char *original,
                                         const char *context,
                                         struct omega_program **program);

// Reads a program from the JSON that `omega-cli check` takes. It needs no schedule. On failure `*program` is `NULL`.
enum omega_status omega_program_from_json(struct omega_solver *solver,
                                          const char *json,
                                          struct omega_program **program);

// Frees a program that no call is using. `NULL` is allowed.
void omega_program_free(struct omega_program *program);

// The name of the parameter at this position, or `NULL` past the last. It lasts as long as the program.
const char *omega_program_param(const struct omega_program *program, size_t position);

// The name of the statement at this position, or `NULL` past the last. It lasts as long as the program. `counters` is
// `NULL`, or gets the number of the statement's counters.
const char *omega_program_statement(const struct omega_program *program, size_t position, size_t *counters);

// Checks a schedule that is an isl union map or schedule tree.
enum omega_status omega_check_isl(struct omega_solver *solver,
                                  const struct omega_program *program,
                                  const char *schedule,
                                  enum omega_legality *legality);

// Checks a schedule in JSON, such as `{"Steps": [{"Interchange": ["i", "j"]}]}`.
enum omega_status omega_check_json(struct omega_solver *solver,
                                   const struct omega_program *program,
                                   const char *schedule,
                                   enum omega_legality *legality);

// Checks a schedule that is rows of integers.
enum omega_status omega_check_rows(struct omega_solver *solver,
                                   const struct omega_program *program,
                                   const struct omega_rows *schedule,
                                   enum omega_legality *legality);

// What `omega-cli check` prints for this solver's latest `omega_check_…` call: the witness, the reason, and the claims of a
// tree. `flags` and `result` are as for `omega_run`.
enum omega_status omega_report(struct omega_solver *solver,
                               const char *flags,
                               const char **result);

// Runs a command of `omega-cli`, such as "solve" or "race", on the text of its file. `second` is the other file of
// "implies", "equivalent" and "verify", and else `NULL`. `flags` is `NULL`, or JSON such as `{"Proof": true}`.
// `*result` gets the JSON, which lasts until the next `omega_run` or `omega_report` on this solver; on failure it is `NULL`.
// `exit_status` is `NULL`, or gets the command's: 0 for fine, 1 for illegal or a race, 2 on failure, and 3 for undecided.
enum omega_status omega_run(struct omega_solver *solver,
                            const char *command,
                            const char *problem,
                            const char *second,
                            const char *flags,
                            const char **result,
                            int *exit_status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* OMEGA_H */
