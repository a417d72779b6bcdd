/* Scales n rows of m elements, which start lda apart. */
void scale(int n, int m, int lda, double *a, double factor)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            a[i * lda + j] *= factor;
}

void prefix_sums(int n, double a[n][n])
{
#pragma scop
    for (int i = 0; i < n; i++)
        for (int j = 1; j < n; j++)
            a[i][j] += a[i][j - 1];
#pragma endscop
}
