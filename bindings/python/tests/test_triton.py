"""`capture`, against the real Triton."""

import importlib.util
import itertools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import omega_ilp as omega
from omega_ilp.triton import capture, check_ir

triton = pytest.importorskip("triton")
tl = triton.language

pytest_plugins = "pytester"

CASES = Path(__file__).parents[3] / "testdata/cases/triton"
IS_OLD = triton.__version__.startswith("3.6")
ADDRESSES = itertools.count(1 << 40, 1 << 32)


class Bare:
    """All that a tensor must have."""

    def __init__(self, dtype="float32", address=None):
        self.dtype, self.address = getattr(tl, dtype), address or next(ADDRESSES)

    def data_ptr(self):
        return self.address


class Tensor(Bare):
    def __init__(self, dtype, count, values=None, address=None):
        super().__init__(dtype.replace("f", "float").replace("i", "int"), address)
        self.shape, self.tolist = (count,), lambda: values


def made_with_this_triton():
    for case in map(json.loads, (CASES / "expected.jsonl").read_text().splitlines()):
        is_old = any(word in case["Name"] for word in (".v36", "block_pointer", "no_barrier"))
        if is_old == IS_OLD:
            yield pytest.param(case, id=case["Name"])


def launches_of(name):
    spec = importlib.util.spec_from_file_location(name, CASES / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with capture() as launches:
        module.launch(Tensor)
    return launches


@pytest.mark.parametrize("case", list(made_with_this_triton()))
def test_a_capture_has_the_verdict_of_its_ir(case):
    (launch,) = launches_of(case["Name"].split(".")[0])
    report = launch.check()
    assert report.race is bool(case["Expect"]["Exit"])
    assert not report.race or case["Expect"]["Lines"] in [sorted(race.lines) for race in report.races]
    assert omega.race(launch.to_dict()).race is report.race
    assert omega.verify(launch.to_dict(), report)


def test_only_a_newer_triton_adds_the_barrier_before_a_release():
    (launch,) = launches_of("layernorm_bwd_no_barrier")
    assert launch.check().race is IS_OLD


@triton.jit
def scale(x, y, n, stride, BLOCK: tl.constexpr, STEP: tl.constexpr = 64):
    tl.static_assert(BLOCK <= 128)
    i = tl.program_id(0) * STEP + tl.arange(0, BLOCK)
    tl.store(y + i * stride, 2 * tl.load(x + i, mask=i < n), mask=i < n)


@triton.jit
def scatter(places, out, SHAPE, unused):
    tl.store(out + tl.load(places + tl.program_id(0)) * SHAPE[1], SHAPE[0])


def test_a_kernel_that_was_warmed_up_can_be_launched():
    with capture() as launches:
        arguments = (Bare(), Bare(), 1000, 1)
        compiled = scale.warmup(*arguments, BLOCK=128, num_warps=2, grid=(1,))
        compiled[(16, 1, 1)](*arguments, 128, 64)
    assert [(it.grid, it.constants["num_warps"], it.check().race) for it in launches] == [((16, 1, 1), 2, True)]


def test_each_configuration_is_a_launch():
    configs = [triton.Config({"BLOCK": block}, num_warps=2) for block in (32, 128, 256)]
    tuned = triton.autotune(configs, key=["n"])(triton.heuristics({"STEP": lambda args: 64})(scale))
    with capture() as launches:
        tuned[lambda meta: (triton.cdiv(meta["n"], meta["STEP"]),)](Bare(), Bare(), 1000, 1)
        scale[(0,)](Bare(), Bare(), 0, 1, BLOCK=64)
    assert [(it.constants["BLOCK"], it.grid, it.check().race) for it in launches] == [
        (32, (16,), False),
        (128, (16,), True),
    ]
    text = str(pickle.loads(pickle.dumps(launches[1])).check())
    assert "two programs race on `y`" in text and "tl.store(y + i * stride" in text


def test_a_tuned_kernel_can_be_launched_again_as_compiled():
    tuned = triton.autotune([triton.Config({"BLOCK": 32}, num_warps=2)], key=["n"])(scale)
    with capture() as launches:
        arguments = (Bare(), Bare(), 1000, 1)
        tuned[(16,)](*arguments)[(8, 1, 1)](*arguments, 32, 64)
    assert [(it.grid[0], it.constants["num_warps"]) for it in launches] == [(16, 2), (8, 2)]


def test_any_size_forgets_that_a_stride_was_1():
    with capture() as launches:
        scale[(4,)](Bare(), Bare(), 200, 1, BLOCK=64)
    (launch,) = launches
    assert launch.check().race is False
    assert launch.check(any_size=True)["Races"][0]["Params"]["stride"] == 0
    assert launch.check(any_size=True, assume="stride >= 1").limits == ["NoOffsetWrap"]


@pytest.mark.parametrize(("distance", "races"), [(0, False), (4, True), (796, True), (800, False), (-4, True)])
@pytest.mark.parametrize("has_size", [False, True])
def test_tensors_that_overlap_are_one(distance, races, has_size):
    start = next(ADDRESSES)
    x, y = (Tensor("f32", 200, address=at) if has_size else Bare(address=at) for at in (start, start + distance))
    with capture() as launches:
        scale[(4,)](x, y, 200, 1, BLOCK=64)
    assert launches[0].check().race is races


def test_contents_count_until_a_kernel_should_have_written_them():
    places, out = Tensor("i32", 3, [2, 0, 1]), Tensor("i32", 9)
    with capture() as launches:
        scatter[(3,)](places, out, (7, 3), None)
        scatter[(3,)](Tensor("i32", 3, [1, 0, 1]), places, (7, 3), None)
        scatter[(3,)](places, out, (7, 3), None)
    assert [[race.definite for race in it.check().races] for it in launches] == [[], [True], [False]]


def test_a_descriptor_from_the_host():
    from triton.tools.tensor_descriptor import TensorDescriptor

    @triton.jit
    def fill(tiles, step):
        tiles.store([tl.program_id(0) * step, 0], tl.zeros([16, 32], tl.float32))

    with capture() as launches:
        for step in (16, 15):
            fill[(4,)](TensorDescriptor(Bare(), [64, 32], [32, 1], [16, 32]), step)
    assert [it.check().race for it in launches] == [False, True]


def test_kernels_run_only_if_asked(monkeypatch):
    ran = []
    monkeypatch.setattr(triton.JITFunction, "run", lambda *args, **kwargs: ran.append(kwargs["grid"]))
    for run in (False, True):
        with capture(run=run) as launches:
            scale[(2,)](Bare(), Bare(), 100, 1, BLOCK=64)
        assert (len(launches), ran) == (1, [(2,)] * run)


def test_a_file_of_ir():
    assert check_ir(CASES / "last_block_sum.ttir", grid=[6], args={"n": 700}, init={"tickets": 0}).race is False
    assert check_ir(CASES / "add_masked.ttir", aliases={"out": ("x", None)}).race is True


def test_the_marker_fails_a_test_that_can_race(pytester):
    pytester.makepyfile(
        """
        import pytest, triton, triton.language as tl

        class Out:
            dtype = tl.int32
            data_ptr = lambda self: 4096

        @triton.jit
        def fill(out, STEP: tl.constexpr):
            tl.store(out + tl.program_id(0) * STEP, 1)

        @pytest.mark.race_free
        @pytest.mark.parametrize("step", [1, 0, None])
        def test_fill(step):
            if step is not None:
                fill[(2,)](Out(), step)
        """
    )
    result = pytester.runpytest_subprocess("--strict-markers")
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["*two programs race on `out`*", "*launched no Triton kernel*"])


@triton.jit
def placed(out, strides, PLACE: tl.constexpr):
    tl.store(out + PLACE(tl.program_id(0) * strides[0]), 1.0)


def scaled(factor):
    factor = tl.constexpr(factor)

    @triton.jit
    def place(at):
        return at * factor

    return place


def test_constants_that_print_alike_are_told_apart():
    with capture() as launches:
        for factor in (1, 0):
            placed[(4,)](Bare(), (2, 5), scaled(factor))
    assert [launch.check().race for launch in launches] == [False, True]


def test_any_size_frees_a_one_in_a_tuple():
    with capture() as launches:
        placed[(4,)](Bare(), (1, 5), scaled(1))
    assert [launches[0].check(any_size=it).race for it in (False, True)] == [False, True]


@triton.jit
def preset(counter):
    tl.store(counter, 7)


@triton.jit
def late_comers(counter, out):
    if tl.atomic_add(counter, 1) >= 7:
        tl.store(out, 1.0)


def test_only_its_own_kernel_is_taken_to_restore_a_counter():
    counter = Tensor("i32", 1, [0])
    with capture() as launches:
        for _ in range(2):
            late_comers[(4,)](counter, Bare())
        preset[(1,)](counter)
        late_comers[(4,)](counter, Bare())
    assert [launch.check().race for launch in launches] == [False, False, False, True]


def test_kernels_that_run_are_recorded_from_any_thread_and_when_compiled(monkeypatch):
    def on_device(kernel, counter, *, grid, warmup):
        if grid == (1,):
            with ThreadPoolExecutor() as pool:
                pool.submit(preset[(2,)], counter).result()
        return {(3,): lambda *args: None}

    monkeypatch.setattr(triton.runtime.jit.JITFunction, "run", on_device)
    with capture(run=True) as launches:
        compiled = preset[(1,)](Bare("int32"))
        compiled[(3,)](Bare("int32"))
    assert [launch.grid for launch in launches] == [(1,), (2,), (3,)]
