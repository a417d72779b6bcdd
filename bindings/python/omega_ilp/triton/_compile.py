"""Compiles a kernel as far as Triton's IR, for a GPU that need not be there.

Triton has no public call that stops so early. The private ones here are the same in 3.6 and 3.9.
"""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend
from triton.runtime.jit import KernelParam, create_function_from_signature


class Compiler:
    def __init__(self, capability: int) -> None:
        self._backend = make_backend(GPUTarget("cuda", capability, 32))
        # The constants are kept beside the IR, so that no other object gets the identity of one.
        self._known: dict[tuple[Any, ...], tuple[str, Any]] = {}

    def bind(self, kernel: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any], is_general: bool) -> "Call":
        """A general call is not specialised to the values of its integers, as Triton does for 1."""
        params = kernel.params
        if is_general:
            params = [KernelParam(it.num, it._param, True, True) for it in params]
            # In a tuple, Triton specialises whatever it is told.
            fixed = {it.name for it in params if it.is_constexpr}
            args = tuple(it if own.name in fixed else _without_ones(it) for own, it in zip(params, args, strict=False))
            kwargs = {name: it if name in fixed else _without_ones(it) for name, it in kwargs.items()}
        values, kinds, _ = create_function_from_signature(kernel.signature, params, self._backend)(*args, **kwargs)
        return Call(self, kernel, values, kinds, dict(kwargs))

    def compile(self, call: "Call") -> str:
        kernel, backend = call.kernel, self._backend
        with warnings.catch_warnings():
            # Triton warns of its own defaults for floats, which the kernel's real launch will do too.
            warnings.filterwarnings("ignore", module="triton.knobs")
            # The checks for overflow add nothing but operations.
            kwargs = call.kwargs | {"debug": False, "sanitize_overflow": False}
            options, signature, constants, attributes = kernel._pack_args(backend, kwargs, call.values, call.kinds, {})
        key = kernel, repr(call.kinds), repr(options), _identity(tuple(constants.values()))
        if key not in self._known:
            source, context = ASTSource(kernel, signature, constants, attributes), ir.context()
            ir.load_dialects(context)
            backend.load_dialects(context)
            functions, modules = backend.get_codegen_implementation(options), backend.get_module_map()
            stages: dict[str, Any] = {}
            backend.add_stages(stages, options, source.language)
            module = source.make_ir(backend.target, options, functions, modules, context)
            self._known[key] = str(stages["ttir"](module, {})), constants
        return self._known[key][0]


class Call:
    """A kernel with its arguments, and the type that Triton gives to each."""

    def __init__(
        self, compiler: Compiler, kernel: Any, values: dict[str, Any], kinds: list[Any], kwargs: dict[str, Any]
    ):
        self.compiler, self.kernel, self.values, self.kinds, self.kwargs = compiler, kernel, values, kinds, kwargs

    def ir(self) -> str:
        return self.compiler.compile(self)

    def flattened(self) -> Iterator[Any]:
        """The value of each argument of the IR."""
        for (kind, _), value in zip(self.kinds, self.values.values(), strict=True):
            yield from _flattened(kind, value)


def _flattened(kind: Any, value: Any) -> Iterator[Any]:
    if isinstance(kind, tuple):
        for part in zip(kind, value, strict=True):
            yield from _flattened(*part)
    elif kind.startswith("tensordesc"):
        yield from (value.base, *value.shape, *value.strides)
    elif kind != "constexpr":
        yield value


def _identity(constant: Any) -> Any:
    """Equal only for constants that compile alike. Two functions may well print alike."""
    if isinstance(constant, tuple):
        return tuple(map(_identity, constant))
    return repr(constant) if isinstance(constant, int | float | str | None) else id(constant)


def _without_ones(value: Any) -> Any:
    """A tuple with 3 for each 1, which has the same type and is not special. Anything else stays."""
    if not isinstance(value, tuple):
        return value
    items = [3 if type(it) is int and it == 1 else _without_ones(it) for it in value]
    return value._make(items) if hasattr(value, "_make") else tuple(items)
