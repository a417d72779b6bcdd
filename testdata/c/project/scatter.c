#include "fill.h"

void scatter(int n, const int *idx, const double *x, double *y) {
    fill(n, y, 0);
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        y[idx[i]] += x[i];
}
