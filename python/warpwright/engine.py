"""Runs commands in this process, through the nanobind module that lies beside the program: src/python."""

import functools
import importlib.util
import os
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, cast

from numpy.typing import NDArray

from warpwright.program import find_program

INTERFACE = 1
NAME = "warpwright_engine"
DRIVERS = ("/dev/nvidiactl", "/dev/dxg")

Arrays = Mapping[str, NDArray[Any]]
# The exit status, the JSON, the text, what the kernel printed, and the bytes of each output.
Answer = tuple[int, bytes, bytes, bytes, dict[str, NDArray[Any]]]


class Engine(Protocol):
    def run(self, launch_file: bytes, arrays: Arrays, arch: bytes, check: bool, /) -> Answer: ...

    def predict(
        self, launch_file: bytes, arrays: Arrays, gpu: bytes, warm: bool, what_if: Sequence[bytes], /
    ) -> Answer: ...

    def explain(
        self, launch_file: bytes, arrays: Arrays, gpu: bytes, warm: bool, what_if: Sequence[bytes], /
    ) -> Answer: ...


@functools.cache
def load(folder: Path) -> tuple[Engine | None, int]:
    """Also gives the process that loaded it."""
    specification = importlib.util.spec_from_file_location(NAME, folder / f"{NAME}.abi3.so")
    if sys.version_info < (3, 12) or specification is None or specification.loader is None:
        return None, os.getpid()
    try:
        module = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
    except ImportError:
        # It is absent, or this process already has a C++ library that is too old for it.
        return None, os.getpid()
    return cast(Engine, module) if module.INTERFACE == INTERFACE else None, os.getpid()


def find_engine(*, looks_for_gpu: bool = False) -> Engine | None:
    """None if the program must do the work, which gives the same results."""
    if os.environ.get("WARPWRIGHT_IN_PROCESS") == "0":
        return None
    # Only that thread hears Ctrl-C, and another could be ended in the midst of a call when Python exits.
    if threading.current_thread() is not threading.main_thread():
        return None
    # Looking starts CUDA, which this process's forks could then not use.
    if looks_for_gpu and any(map(os.path.exists, DRIVERS)):
        return None
    engine, process = load(Path(find_program()).resolve().parent)
    # A fork has none of its threads.
    return engine if process == os.getpid() else None
