import subprocess
import sys
from pathlib import Path

import pytest

import omega_ilp as omega


@pytest.fixture
def root():
    return Path(__file__).parents[3]


@pytest.fixture
def cli():
    """Runs the command that the wheel installed."""

    def run(*words, stdin=None):
        command = [Path(sys.executable).with_name("omega-cli"), *words]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def stencil():
    return omega.Program.from_isl(
        domain="[n] -> { S[y, x] : 0 < y < n and 0 <= x < n }",
        reads="{ S[y, x] -> A[y - 1, x + 1] }",
        writes="{ S[y, x] -> A[y, x] }",
        original="{ S[y, x] -> [y, x] }",
    )
