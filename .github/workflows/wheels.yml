name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: 1.95.0
          manylinux: auto
          args: --release --manifest-path bindings/python/Cargo.toml --out dist
      - run: python -m pip install --no-index --find-links dist omega-ilp
      - run: python bindings/python/tests/released_script.py
      - run: omega-cli solve testdata/pugh.json
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist
