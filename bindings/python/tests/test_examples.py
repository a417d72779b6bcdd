"""The examples, the docstrings and the manual run as written."""

import doctest
import importlib
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import omega_ilp as omega

PACKAGE = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("tests/released_script.py", ""),
        ("examples/autotune.py", "the best is [[1, 0, 0], [1, 1, 0], [1, 1, 1]]"),
        ("examples/isl_scheduler.py", "illegal: the schedule breaks"),
        ("examples/drop_mask.py", "with a checked proof"),
    ],
)
def test_scripts(script, words, tmp_path):
    done = subprocess.run([sys.executable, PACKAGE / script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert words in done.stdout


def test_docstrings():
    names = ["omega_ilp", *(it.name for it in pkgutil.walk_packages(omega.__path__, "omega_ilp."))]
    results = [doctest.testmod(importlib.import_module(name), extraglobs=dict(vars(omega))) for name in names]
    for native in (omega.Term, omega.Formula):
        test = doctest.DocTestParser().get_doctest(native.__doc__, dict(vars(omega)), native.__name__, None, 0)
        results.append(doctest.DocTestRunner().run(test))
    assert sum(it.failed for it in results) == 0
    assert sum(it.attempted for it in results) > 30


@pytest.mark.parametrize("page", ["docs/python.md", "docs/triton.md", "docs/smtlib.md", "bindings/python/README.md"])
def test_manual(root, page, monkeypatch, tmp_path):
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL)
    assert blocks
    # Triton reads a kernel's source from its file.
    script = tmp_path / "page.py"
    script.write_text("\n".join(blocks))
    runpy.run_path(str(script))
