"""Programs, verdicts and relations, beside islpy and enumeration."""

import copy
import itertools
import json
import pickle

import islpy
import numpy
import pytest

import omega_ilp as omega


def keeps_order(rows, tiles, parallel):
    """Whether each A[y][x] of the stencil is written before it is read."""

    def time(y, x):
        points = [a * y + b * x for a, b in rows]
        return [point // size for point, size in zip(points, tiles)] + points

    for y, x in itertools.product(range(1, 14), range(1, 14)):
        pairs = enumerate(zip(time(y, x), time(y + 1, x - 1)))
        at, (before, after) = next(((at, pair) for at, pair in pairs if pair[0] != pair[1]), (0, (0, 0)))
        if before >= after or at in parallel:
            return False
    return True


@pytest.mark.parametrize("has_parts", [False, True])
def test_rows_agree_with_enumeration(stencil, has_parts):
    if has_parts:
        texts = stencil.to_dict()["Isl"]
        stencil = omega.Program({"Isl": texts | {"Reads": texts["Reads"][:-1] + "; S[y, x] -> B[k] : k < x }"}})
    matrices = itertools.product(itertools.product((-1, 0, 1, 2), repeat=2), repeat=2)
    cases = list(itertools.product(matrices, [(), (3, 4)], [(), (1,)]))
    expected = [keeps_order(*case) for case in cases]
    assert 100 < sum(expected) < 900
    assert [it.legal for it in stencil.check_many(omega.Rows(*case) for case in cases)] == expected
    assert [stencil.check(omega.Rows(*case)).legal for case in cases] == expected


def test_each_form_of_schedule(stencil):
    swaps = [
        [[0, 1], [1, 0]],
        numpy.array([[0, 1, 5], [1, 0, 0]]),
        {"S": [[0, 1, 1, 0], [1, 0, 0, 0]]},
        {"Steps": [{"Interchange": ["y", "x"]}]},
        {"Order": {"S": ["x", "y"]}},
        islpy.Map("{ S[y, x] -> [x, y] }"),
        islpy.MultiUnionPwAff("[{ S[y, x] -> [(x)] }, { S[y, x] -> [(y)] }]"),
    ]
    for verdict in stencil.check_many(swaps):
        src, dst = verdict.witness.src, verdict.witness.dst
        assert not verdict and (src.iteration[0] + 1, src.iteration[1] - 1) == dst.iteration and dst.time < src.time
        assert verdict.witnesses()[0].kind == "flow" and verdict.conditions() == "n <= 2"
        assert stencil.check(verdict.repair())
        assert verdict._repr_svg_().startswith("<svg")
    assert stencil.check([[0, 1, 2, 0], [1, 0, 0, 0]]).witness.src.time[0] > 5


def test_a_bad_schedule_loses_no_other(stencil):
    schedules = [[[1, 0], [0, 1]], "{ S[y] -> ", [[1.5, 0]], [[1]], {"T": []}, None, 7, [7], [[0, 1], [1, 0]]]
    with pytest.raises(omega.BatchError, match=r"schedules\[1\].*column.*6 more") as caught:
        stencil.check_many(schedules)
    first, *refused, last = pickle.loads(pickle.dumps(caught.value)).results
    assert (first.legal, last.legal) == (True, False) and all(isinstance(it, omega.InputError) for it in refused)


def test_pickles_say_the_same(stencil):
    rows = [[0, 1], [1, 0]]
    verdict = stencil.check(rows)
    rows.reverse()
    again = pickle.loads(pickle.dumps(verdict))
    assert (again.legal, again.witness, str(again)) == (False, verdict.witness, str(verdict))
    assert copy.deepcopy(stencil).check(again.repair())
    for result in (stencil.deps(), omega.solve({"Vars": ["x"]}), omega.Relation("{ [i] : i > 0 }")):
        assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_an_undecided_verdict_is_no_boolean(root):
    verdict = omega.check((root / "testdata/illegal2d.json").read_text(), max_steps=1)
    assert (verdict.legal, verdict.witness, verdict.repair()) == (None, None, None)
    with pytest.raises(omega.UndecidedError, match="step limit"):
        bool(verdict)


def test_dependences_go_back_into_islpy(root):
    cases = (root / "testdata/cases/check/isl-programs.jsonl").read_text().splitlines()
    for texts in (json.loads(line)["Problem"]["Isl"] for line in cases[::12]):
        if "domain" in texts["Original"] or "Context" in texts:
            continue
        domain = islpy.UnionSet(texts["Domain"])
        reads, writes, order = (
            islpy.UnionMap(texts[key]).intersect_domain(domain) for key in ("Reads", "Writes", "Original")
        )
        program = omega.Program.from_isl(domain, reads, writes, order)
        flow = writes.apply_range(reads.reverse()).intersect(order.lex_lt_union_map(order))
        assert islpy.UnionMap(program.dependences(kind="flow")).is_equal(flow)
        assert omega.Relation(program.dependences(basis="value")) <= flow
        assert flow.is_subset(islpy.UnionMap(program.dependences()))


def test_relations_agree_with_islpy():
    a = islpy.UnionMap("[n] -> { S[i] -> S[j] : 0 <= i < j < n and j mod 3 = 0; S[i] -> T[i, 2i] : 0 <= i < 9 }")
    b = islpy.UnionMap("[n] -> { S[i] -> S[i + 3] : i < 20 }")
    ours = omega.Relation(a)
    pairs = [
        (ours | b, a.union(b)),
        (ours & b, a.intersect(b)),
        (ours - b, a.subtract(b)),
        (ours.then(b), a.apply_range(b)),
        (ours.inverse(), a.reverse()),
        (ours.domain(), a.domain()),
        (ours.range(), a.range()),
        (ours.deltas(), a.deltas()),
        (ours.lexmin(), a.lexmin()),
        (ours.lexmax().simplified(), a.lexmax()),
        (ours.precedes(b), a.lex_lt_union_map(b)),
        (ours.restrict_domain("{ S[2] }"), a.intersect_domain(islpy.UnionSet("{ S[2] }"))),
    ]
    for relation, expected in pairs:
        assert relation.to_islpy().is_equal(expected) and relation == expected
    assert ours & b < ours != b and not ours - a and ours != 3
    assert omega.Relation("[n] -> { A[i, j] : i = n = 2 and j = 5 }").project("j").sample().dimensions == {"j": 5}


def test_c_files(root, tmp_path):
    path = tmp_path / "shift.c"
    path.write_text(
        "void f(int n, int *a) {\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) a[i] = a[i + K];\n}"
    )
    assert omega.check_c(path, define={"K": 0}) and not omega.check_c(path, define="K=1")
    assert omega.check_c(path, define=["K=8"], assume="n <= 8").constructs[0].assumptions
    assert json.loads(omega.run("check", input="c", file=path, define="K=1", format="sarif"))["runs"][0]["results"]
    with pytest.raises(omega.InputError, match="missing.c: cannot open"):
        omega.check_c(tmp_path / "missing.c")
    path.write_text(
        "void f(int n, int a[]) {\n#pragma scop\nfor (int i = 1; i < n; i++) a[i] = a[i - 1];\n#pragma endscop\n}"
    )
    (program,) = omega.Program.from_c(path)
    assert program.check([[1]]) and not program.check([[-1]])


@pytest.mark.parametrize(
    "domain", ["{ S[i] : 0 <= i < 9; T[i] : 0 <= i < 9 }", "{ T[i] : 0 <= i < 9; S[i] : 0 <= i < 9 }"]
)
@pytest.mark.parametrize("guard", ["", ": i > 2"])
def test_rows_leave_equal_times_unordered_as_isl_does(domain, guard):
    original = "{ S[i] -> [0, i]; T[i] -> [1, i] }"
    program = omega.Program.from_isl(domain, f"{{ T[i] -> A[i] {guard} }}", "{ S[i] -> A[i] }", original)
    for shift in (-1, 0, 1):
        verdict = program.check({"S": [[1, 0]], "T": [[1, shift]]})
        assert verdict.legal is program.check(f"{{ S[i] -> [i]; T[i] -> [i + {shift}] }}").legal is (shift > 0)
        assert verdict.legal or program.check(verdict.repair())
    parallel = program.check(omega.Rows({"S": [[1]], "T": [[1, 1]]}, parallel=[0]))
    assert not parallel and program.check(parallel.repair()).coincident_holds


def test_a_set_of_parameters_restricts_them():
    sizes = "[n] -> { : n > 5 }"
    assert omega.Relation("[n] -> { S[i] : i < n }") & sizes == "[n] -> { S[i] : i < n and n > 5 }"
    assert omega.Relation(sizes) & "{ S[0] }" == "[n] -> { S[0] : n > 5 }"
    assert omega.Relation("{ S[i] -> A[i] }").restrict_domain(sizes) == "[n] -> { S[i] -> A[i] : n > 5 }"


def test_a_limit_is_never_returned_as_the_answer():
    nest = {"Lo": [0], "Hi": [9], "Accesses": [{"Array": "sum", "Write": True, "Index": []}]}
    with pytest.raises(omega.UndecidedError, match="max-steps"):
        omega.disjuncts({"Nest": nest, "Schedule": {"Sizes": [4], "Perm": [1, 0]}}, max_steps=1)
    launch = {"Name": "x" * (2 << 20), "Grid": [1], "Tensors": {}, "Ops": []}
    report = omega.race(launch, max_memory=1)
    assert (report.race, report.races, list(report)) == (None, [], ["Race", "Reason"])


def test_what_is_passed_over_is_warned_of(tmp_path):
    with pytest.warns(match="`Onto` has no effect"):
        omega.solve({"Vars": []}, onto="x")
    with pytest.warns(match="only up to its first check"):
        omega.solve("(check-sat) (assert false) (check-sat)", input="smt2")
    file = tmp_path / "a.c"
    file.write_text("#pragma scop\nfor (i = 0; i < n; i++) a[at[i]] = 0;\n#pragma endscop\n")
    with pytest.warns(match="not an exact program"):
        assert omega.Program.from_c(file) == []
