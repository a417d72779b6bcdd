"""Records launches, by standing in for the two methods through which Triton runs a kernel."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from .. import _native
from .._calls import limits
from . import _memory
from ._launch import Launch


@contextmanager
def capture(*, run: bool = False, capability: int = 90) -> Iterator[list[Launch]]:
    """Records each launch in the `with` block, once for each configuration that an autotuner would try.

    Nothing runs and no GPU is needed, unless `run` is set. The IR is that for NVIDIA's compute `capability`. It acts
    on all threads.
    """
    import triton
    from triton.runtime.autotuner import Autotuner
    from triton.runtime.jit import JITFunction

    if triton.knobs.runtime.interpret:
        raise RuntimeError("under TRITON_INTERPRET=1 no kernel is compiled, so none can be captured")
    version = tuple(map(int, triton.__version__.split(".")[:2]))
    recorder = Recorder(run, capability, version >= (3, 9))
    with recorder.standing_in(JITFunction, recorder.kernel), recorder.standing_in(Autotuner, recorder.autotuner):
        yield recorder.launches


class NotCompiled:
    """What a launch gives when nothing runs. Code that sizes its grid by a compiled kernel's resources gets modest ones."""

    n_regs, n_spills = 32, 0

    class metadata:
        shared, num_warps, num_stages = 1024, 4, 1

    def __init__(self, kernel: Any, kwargs: dict[str, Any]) -> None:
        self._kernel = kernel
        self._options = {key: value for key, value in kwargs.items() if key not in kernel.arg_names}

    def __getitem__(self, grid: Any) -> Any:
        """A compiled kernel is launched with all its arguments by position."""
        return lambda *args, stream=None: self._kernel.run(*args, **self._options | {"grid": grid, "warmup": False})

    def _init_handles(self) -> None:
        pass


class Recorder:
    def __init__(self, run: bool, capability: int, barrier_before_release: bool) -> None:
        from ._compile import Compiler

        self.launches: list[Launch] = []
        self._compiler = Compiler(capability)
        self._runs = run
        self._barrier_before_release = barrier_before_release
        # Whether a call comes from within another that is being recorded, or being run.
        self._is_recording = self._is_running = False
        # What kernels that did not run would have written. Holding them also keeps their memory from being reused.
        self._stale: list[Any] = []
        self._written: list[Any] = []

    def standing_in(self, kind: Any, record: Any) -> Any:
        original = kind.run

        def run(kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
            if self._is_running:
                return original(kernel, *args, **kwargs)
            is_outermost = not self._is_recording
            try:
                self._is_recording = True
                if not kwargs.get("warmup"):
                    record(kernel, args, dict(kwargs))
                self._is_running = is_outermost and self._runs
                return original(kernel, *args, **kwargs) if self._is_running else NotCompiled(kernel, kwargs)
            finally:
                if is_outermost:
                    self._stale += [] if self._runs else self._written
                    self._is_recording, self._is_running, self._written = False, False, []

        return patch.object(kind, "run", run)

    def autotuner(self, tuner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        from triton.compiler.errors import CompileTimeAssertionFailure

        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        configs = tuner.prune_configs(kwargs) if len(tuner.configs) > 1 else tuner.configs
        refusals = []
        for config in configs:
            if config.pre_hook is not None:
                config.pre_hook(tuner.nargs | kwargs | config.all_kwargs())
            try:
                tuner.fn.run(*args, **kwargs, **config.all_kwargs())
                tuner.best_config = config
            except CompileTimeAssertionFailure as refusal:
                # The tuner passes over such a configuration too.
                refusals.append(refusal)
        tuner.nargs = None
        if len(refusals) == len(configs):
            raise refusals[0]

    def kernel(self, kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        grid, _ = kwargs.pop("grid"), kwargs.pop("warmup")
        call = self._compiler.bind(kernel, args, kwargs, is_general=False)
        extents = tuple(map(operator.index, grid(call.values) if callable(grid) else grid))
        if 0 in extents:
            return
        ir = call.ir()
        parsed = _native.Kernel(ir)
        values = dict(zip(parsed.arguments(), call.flattened(), strict=True))
        tensors = {name: it for name, it in values.items() if _memory.is_tensor(it)}
        numbers = {name: int(it) for name, it in values.items() if name not in tensors and hasattr(it, "__index__")}
        texts, written = [(name, str(it)) for name, it in numbers.items()], parsed.written()
        aliases = _memory.aliases(tensors, lambda name, gap: parsed.reaches(extents, texts, name, gap, limits()))
        constants = {it.name: call.values[it.name] for it in kernel.params if it.is_constexpr}
        options = {key: value for key, value in kwargs.items() if key not in call.values}
        general = self._compiler.bind(kernel, args, kwargs, is_general=True)
        contents = self._contents(tensors, written)
        self._written += [tensors[name] for name in written if name in tensors]
        name, has_barrier = kernel.__name__, self._barrier_before_release
        self.launches.append(
            Launch(name, extents, numbers, constants | options, ir, contents, aliases, has_barrier, general.ir)
        )

    def _contents(self, tensors: dict[str, Any], written: list[str]) -> dict[str, list[int]]:
        """A table that an earlier kernel should have filled holds nothing true. Locks and counters are taken to be restored."""
        fresh = (
            name
            for name, it in tensors.items()
            if name in written or not any(_memory.overlap(it, old) for old in self._stale)
        )
        return {name: values for name in fresh if (values := _memory.contents(tensors[name])) is not None}
