"""Records launches, by standing in for the two methods through which Triton runs a kernel."""

import operator
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

from .. import _native
from .._calls import limits
from . import _memory
from ._launch import Launch

# A tensor, and the kernel that writes it.
Written = tuple[Any, Any]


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


def _options(kernel: Any, kwargs: dict[str, Any], grid: Any) -> dict[str, Any]:
    """The keywords for a launch of a compiled kernel, which gets all its arguments by position."""
    options = {key: value for key, value in kwargs.items() if key not in kernel.arg_names}
    return options | {"grid": grid, "warmup": False}


def _innermost(kernel: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """What a compiled kernel was made from: the function under any tuners, with the keywords that they chose."""
    from triton.runtime.jit import JITFunction

    while not isinstance(kernel, JITFunction):
        chosen = kernel.best_config.all_kwargs() if hasattr(kernel, "best_config") else {}
        kernel, kwargs = kernel.fn, kwargs | chosen
    return kernel, kwargs


class NotCompiled:
    """What a launch gives when nothing runs. Code that sizes its grid by a compiled kernel's resources gets modest ones."""

    n_regs, n_spills = 32, 0

    class metadata:
        shared, num_warps, num_stages = 1024, 4, 1

    def __init__(self, kernel: Any, kwargs: dict[str, Any]) -> None:
        self._kernel, self._kwargs = kernel, kwargs

    def __getitem__(self, grid: Any) -> Any:
        return lambda *args, stream=None: self._kernel.run(*args, **_options(self._kernel, self._kwargs, grid))

    def _init_handles(self) -> None:
        pass


class Compiled:
    """What a launch gives when kernels run: Triton's own compiled kernel, whose launches are recorded too."""

    def __init__(self, compiled: Any, record: Callable[[Any, tuple[Any, ...]], None]) -> None:
        self._compiled, self._record = compiled, record

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiled, name)

    def __getitem__(self, grid: Any) -> Any:
        def launch(*args: Any, **kwargs: Any) -> Any:
            self._record(grid, args)
            return self._compiled[grid](*args, **kwargs)

        return launch


class Nesting(threading.local):
    """Whether a thread's call comes from within another that is being recorded, or being run."""

    def __init__(self) -> None:
        self.is_recording = self.is_running = False
        self.written: list[Written] = []


class Recorder:
    def __init__(self, run: bool, capability: int, barrier_before_release: bool) -> None:
        from ._compile import Compiler

        self.launches: list[Launch] = []
        self._compiler = Compiler(capability)
        self._runs = run
        self._barrier_before_release = barrier_before_release
        self._nesting = Nesting()
        # What kernels that did not run would have written. Holding them also keeps their memory from being reused.
        self._stale: list[Written] = []

    def standing_in(self, kind: Any, record: Any) -> Any:
        original = kind.run

        def intercept(kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
            nesting = self._nesting
            if nesting.is_running:
                return original(kernel, *args, **kwargs)
            is_outermost = not nesting.is_recording
            try:
                nesting.is_recording = True
                if not kwargs.get("warmup"):
                    record(kernel, args, dict(kwargs))
                nesting.is_running = is_outermost and self._runs
                if not nesting.is_running:
                    return NotCompiled(*_innermost(kernel, kwargs))
                compiled = original(kernel, *args, **kwargs)
                return compiled and Compiled(compiled, partial(self._again, *_innermost(kernel, kwargs)))
            finally:
                if is_outermost:
                    self._stale += [] if self._runs else nesting.written
                    nesting.is_recording, nesting.is_running, nesting.written = False, False, []

        return patch.object(kind, "run", intercept)

    def _again(self, kernel: Any, kwargs: dict[str, Any], grid: Any, args: tuple[Any, ...]) -> None:
        """Records a launch of a compiled kernel, which Triton then makes without `run`."""
        if not self._nesting.is_running:
            self.kernel(kernel, args, _options(kernel, kwargs, grid))
            self._nesting.written = []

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
        contents = self._contents(kernel, tensors, written)
        self._nesting.written += [(tensors[name], kernel) for name in written if name in tensors]
        name, has_barrier = kernel.__name__, self._barrier_before_release
        self.launches.append(
            Launch(name, extents, numbers, constants | options, ir, contents, aliases, has_barrier, general.ir)
        )

    def _contents(self, kernel: Any, tensors: dict[str, Any], written: list[str]) -> dict[str, list[int]]:
        """What an earlier kernel should have written holds nothing true. A kernel is taken to restore its own locks and counters."""

        def is_stale(name: str) -> bool:
            others = (old for old, writer in self._stale if not (writer is kernel and name in written))
            return any(_memory.overlap(tensors[name], old) for old in others)

        fresh = (name for name in tensors if not is_stale(name))
        return {name: values for name in fresh if (values := _memory.contents(tensors[name])) is not None}
