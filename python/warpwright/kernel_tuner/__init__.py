"""Lets Kernel Tuner use predictions in place of a GPU. docs/generators.md is the manual."""

import importlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from warpwright.calls import FilePath
from warpwright.commands import find_gpu
from warpwright.kernel_tuner.backend import PredictingBackend
from warpwright.program import UNSUPPORTED, Error

__all__ = ["predicting"]

# Those that `lang` can ask for by name.
NAMED_BACKENDS = {"nvcuda": "CudaFunctions", "cupy": "CupyFunctions", "pycuda": "PyCudaFunctions"}


@contextmanager
def predicting(gpu: FilePath | None = None, *, warm: bool = True) -> Iterator[None]:
    """Within it, Kernel Tuner's CUDA kernels are timed by the model and run by the emulator.

    Caches are warm by default, since Kernel Tuner times repeated launches.
    """
    core = importlib.import_module("kernel_tuner.core")
    if not hasattr(core, "_select_default_cuda_backend"):
        raise Error(
            "this Kernel Tuner chooses its backend in a way that we do not know", "Install version 1.4.", UNSUPPORTED
        )
    target = find_gpu(gpu)

    class Backend(PredictingBackend):
        def __init__(self, **options: Any) -> None:
            super().__init__(gpu, target, warm, **options)

    # Kernel Tuner has no way to register a backend.
    with ExitStack() as restoring:

        def replace(module: Any, name: str, value: Any) -> None:
            restoring.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, value)

        replace(core, "_select_default_cuda_backend", lambda: Backend)
        for module, name in NAMED_BACKENDS.items():
            replace(importlib.import_module(f"kernel_tuner.backends.{module}"), name, Backend)
        yield
