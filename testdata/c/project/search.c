#include "fill.h"

int has_negative(int n, const double *a) {
    int found = 0;
    // omega: allow(undecided) every thread stores the same 1
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        if (a[i] < 0)
            found = 1;
    return found;
}
