"""The reference cases get the same answers through Python as through the command."""

import json

import pytest

import omega_ilp as omega

STEPS = 2_000_000_000


@pytest.mark.parametrize("command", ["solve", "check", "race"])
def test_results_are_the_commands(root, cli, command):
    files = sorted((root / "testdata/cases" / command).glob("*.jsonl"))
    problems = [json.loads(line)["Problem"] for file in files for line in file.read_text().splitlines()]
    batch = "".join(json.dumps(problem) + "\n" for problem in problems)
    lines = cli(command, "--batch", "--max-steps", str(STEPS), "-", stdin=batch).stdout.splitlines()
    assert len(lines) == len(problems) > 90
    for problem, line in zip(problems, lines):
        ours, theirs = getattr(omega, command)(problem, timeout=None, max_steps=STEPS).to_dict(), json.loads(line)
        if "Results" in theirs:
            # A checker that has met other schedules may name another witness.
            assert [it["Legal"] for it in ours["Results"]] == [it["Legal"] for it in theirs["Results"]]
            assert omega.verify(problem, ours)
        else:
            assert ours == theirs


def test_systems_built_with_operators(root):
    for line in (root / "testdata/cases/solve/dependence.jsonl").read_text().splitlines():
        case = json.loads(line)
        solver = omega.Solver()
        variables = solver.ints(case["Problem"]["Vars"])
        eq, ge = (
            [sum(a * x for a, x in zip(row, variables)) + row[-1] for row in case["Problem"].get(key, [])]
            for key in ("Eq", "Ge")
        )
        solver.add([it == 0 for it in eq], [it >= 0 for it in ge])
        assert solver.check().status == case["Expect"]["Status"]


def test_text_is_the_commands(root, cli):
    for command, name in [("check", "illegal2d.json"), ("check", "kernels/jacobi.json"), ("solve", "pugh.json")]:
        path = root / "testdata" / name
        assert str(getattr(omega, command)(path.read_text())) + "\n" == cli(command, path, "--format", "text").stdout
    path = root / "testdata/c/stencil.c"
    assert str(omega.check_c(path)) == cli("check", path).stdout.rstrip("\n")
    assert omega.check_c(path).to_dict() == json.loads(cli("check", path, "--format", "json").stdout)


def test_the_command_has_its_statuses(root, cli):
    assert cli("--version").stdout == f"omega-cli {omega.__version__}\n"
    assert cli("check", root / "testdata/illegal2d.json").returncode == 1
    usage = cli("chekc")
    assert usage.returncode == 2 and "Usage: omega-cli" in usage.stderr
