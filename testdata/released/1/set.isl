[n] -> { [i] : 0 <= i < n and i mod 5 = 3 }
