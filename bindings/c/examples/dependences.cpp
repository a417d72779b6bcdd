// Which loops carry a dependence? Asks as a compiler would, from matrices.
//
//     for (i = 0; i < n; i++)
//         for (j = 0; j < n; j++)
//             A[2i][j + 1] = A[2i][j] + A[2i + 1][j];

#include <omega.h>

#include <array>
#include <cstdint>
#include <iostream>
#include <memory>
#include <vector>

// The columns: one iteration, a later one, the size, and the constant.
enum { I, J, I2, J2, N, VARS };
using Row = std::array<int64_t, VARS + 1>;

// For each subscript, the coefficients of i and j, and a constant.
struct Access {
    const char *text;
    int64_t subscripts[2][3];
};

// Whether `first` and a later `second` touch one element, in iterations that first differ in this loop.
static bool report(omega_solver *solver, const Access &first, const Access &second, int loop) {
    std::vector<Row> eq, ge;
    for (int counter : {I, J, I2, J2}) {
        Row low{}, high{};
        low[counter] = 1;
        high[N] = 1, high[counter] = -1, high[VARS] = -1;
        ge.insert(ge.end(), {low, high});
    }
    for (int k = 0; k < 2; k++) {
        const int64_t *a = first.subscripts[k], *b = second.subscripts[k];
        eq.push_back({a[0], a[1], -b[0], -b[1], 0, a[2] - b[2]});
    }
    for (int outer = 0; outer <= loop; outer++) {
        Row order{};
        order[I2 + outer] = 1, order[I + outer] = -1, order[VARS] = outer == loop ? -1 : 0;
        (outer == loop ? ge : eq).push_back(order);
    }

    omega_outcome outcome;
    int64_t model[VARS];
    omega_status status = omega_solve(solver, VARS, eq[0].data(), eq.size(), ge[0].data(), ge.size(), &outcome, model);
    if (status != OMEGA_OK || outcome == OMEGA_UNKNOWN) {
        std::cout << "assuming a dependence: " << omega_message(solver) << "\n";
    } else if (outcome == OMEGA_SAT) {
        std::cout << first.text << " -> " << second.text << " at distance (" << model[I2] - model[I] << ", "
                  << model[J2] - model[J] << ")\n";
    }
    return outcome != OMEGA_UNSAT;
}

int main() {
    std::unique_ptr<omega_solver, decltype(&omega_solver_free)> solver(omega_solver_new(), omega_solver_free);
    const Access write{"A[2i][j + 1]", {{2, 0, 0}, {0, 1, 1}}};
    const Access reads[] = {{"A[2i][j]", {{2, 0, 0}, {0, 1, 0}}}, {"A[2i + 1][j]", {{2, 0, 1}, {0, 1, 0}}}};
    for (int loop : {0, 1}) {
        bool carries = report(solver.get(), write, write, loop);
        for (const Access &read : reads) {
            carries |= report(solver.get(), write, read, loop);
            carries |= report(solver.get(), read, write, loop);
        }
        std::cout << "loop " << "ij"[loop] << (carries ? " carries a dependence\n" : " is parallel\n");
    }
}
