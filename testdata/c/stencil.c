void smooth(int n, double a[n][n])
{
#pragma omp tile sizes(8, 8)
    for (int i = 1; i < n; i++)
        for (int j = 0; j < n - 1; j++)
            a[i][j] = (a[i][j] + a[i - 1][j + 1]) / 2;
}
