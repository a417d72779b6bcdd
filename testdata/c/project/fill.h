static inline void fill(int n, double *a, double value) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        a[i] = value;
}
