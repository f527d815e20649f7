"""A backend of Kernel Tuner's whose memory is NumPy's, whose results are the emulator's and whose times the model's."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from kernel_tuner.backends.backend import GPUBackend
from kernel_tuner.observers.observer import BenchmarkObserver, OutputObserver
from kernel_tuner.observers.register import RegisterObserver
from numpy.typing import NDArray

from warpwright.calls import FilePath
from warpwright.commands import Gpu, predict, run
from warpwright.launch import Launch, as_array
from warpwright.program import UNSUPPORTED, Error
from warpwright.reports import Prediction
from warpwright.scratch import kept_text


class PredictionObserver(BenchmarkObserver):  # type: ignore[misc]
    def get_results(self) -> dict[str, Any]:
        time_ms = self.dev.prediction.time_us / 1000
        return {"time": time_ms, "times": [time_ms] * self.dev.iterations, "basis": "predicted"}


def refuse_hardware_observers(observers: Sequence[Any]) -> None:
    """Kernel Tuner's other observers read sensors and counters, which would be those of an idle GPU."""
    for observer in observers:
        is_its_own = any(
            kind.__module__.startswith("kernel_tuner.observers.") and not kind.__module__.endswith(".observer")
            for kind in type(observer).__mro__
        )
        if is_its_own and not isinstance(observer, RegisterObserver | OutputObserver):
            raise Error(f"{type(observer).__name__} needs a real GPU", "Leave it out of `observers`.", UNSUPPORTED)


def code_of(instance: Any) -> str:
    code: str = instance.kernel_string
    # Kernel Tuner may delete its copies of the further sources before the launch.
    for original, temporary in instance.temp_files.items():
        kept = kept_text("included" + Path(original).suffix, Path(temporary).read_text(encoding="utf-8"))
        code = code.replace(temporary, str(kept))
    if "<" in instance.name:
        code += f"\nauto* warpwright_instance = &{instance.name};\n"
    return code


def folders_of(instance: Any) -> list[str]:
    files = [each for each in instance.kernel_source.kernel_sources if isinstance(each, str | Path)]
    return [os.getcwd(), *(os.path.dirname(os.path.abspath(file)) for file in files if os.path.isfile(file))]


def bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    """In the order of memory, as Kernel Tuner's other backends copy them."""
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise ValueError("an array that is copied to or from the GPU must be contiguous")
    return array.ravel(order="K").view(np.uint8)


class PredictingBackend(GPUBackend):  # type: ignore[misc]
    units = {"time": "ms"}
    max_threads = 1024

    def __init__(
        self,
        gpu: FilePath | None,
        target: Gpu,
        warm: bool,
        *,
        device: int = 0,
        iterations: int = 7,
        compiler_options: Sequence[str] | None = None,
        observers: Sequence[Any] | None = None,
    ) -> None:
        self.gpu = gpu
        self.target = target
        self.warm = warm
        self.iterations = iterations
        self.compiler_options = list(compiler_options or [])
        # Kernel Tuner refuses a cache file of another name, so predictions never mix with measurements.
        self.name = f"{target.name} (predicted by Warpwright, {'warm' if warm else 'cold'} caches)"
        self.env = {
            "device_name": self.name,
            "basis": "predicted",
            "compute_capability": str(target.arch),
            "iterations": iterations,
            "compiler_options": self.compiler_options,
        }
        self.is_timing = False
        self.prediction: Prediction | None = None
        self.shared_bytes = 0
        self.constants: Mapping[str, Any] = {}
        refuse_hardware_observers(observers or [])
        self.observers = [*(observers or []), PredictionObserver()]
        for observer in self.observers:
            observer.register_device(self)

    @property
    def num_regs(self) -> int | None:
        return None if self.prediction is None else int(self.prediction.data["occupancy"]["registers"])

    def ready_argument_list(self, arguments: Sequence[Any]) -> list[Any]:
        return [
            value if isinstance(value, np.generic) else as_array(f"arguments[{index}]", value).flatten(order="K")
            for index, value in enumerate(arguments)
        ]

    def compile(self, kernel_instance: Any) -> Launch:
        """The program compiles it when it is first launched."""
        self.prediction = None
        return Launch(
            code=code_of(kernel_instance),
            kernel=kernel_instance.name,
            grid=kernel_instance.grid,
            block=kernel_instance.threads,
            include=folders_of(kernel_instance),
            flags=self.compiler_options,
        )

    def run_kernel(
        self, func: Launch, gpu_args: Sequence[Any], threads: Sequence[int], grid: Sequence[int], stream: Any = None
    ) -> None:
        """A launch between two events is only predicted. Any other is for its results, and is executed in full."""
        is_timing, self.is_timing = self.is_timing, False
        args = {f"argument{index}": value for index, value in enumerate(gpu_args)}
        launch = dataclasses.replace(
            func, grid=grid, block=threads, args=args, shared_bytes=self.shared_bytes, globals=self.constants
        )
        try:
            if not is_timing:
                self._execute(launch)
            elif self.prediction is None:
                self.prediction = predict(launch, gpu=self.gpu, warm=self.warm)
        except Error as error:
            if error.gpu_would_refuse:
                # By these words Kernel Tuner knows to skip a configuration.
                raise RuntimeError(f"too many resources requested for launch: {error.message}") from error
            raise

    def _execute(self, launch: Launch) -> None:
        launch.outputs = [name for name, value in launch.args.items() if isinstance(value, np.ndarray)]
        for name, contents in run(launch, arch=f"sm_{self.target.arch}").outputs.items():
            launch.args[name][...] = contents

    def start_event(self) -> None:
        self.is_timing = True

    def stop_event(self) -> None:
        self.is_timing = False

    def kernel_finished(self) -> bool:
        return True

    def synchronize(self) -> None:
        """A launch is over when `run_kernel` returns."""

    def memset(self, allocation: NDArray[Any], value: int, size: int) -> None:
        bytes_of(allocation)[:size] = value

    def memcpy_dtoh(self, dest: NDArray[Any], src: NDArray[Any]) -> None:
        bytes_of(dest)[:] = bytes_of(src)

    def memcpy_htod(self, dest: Any, src: Any) -> None:
        if isinstance(dest, np.ndarray):
            dest[:] = as_array("src", src).ravel(order="K")

    def copy_constant_memory_args(self, cmem_args: Mapping[str, Any]) -> None:
        self.constants = {name: np.ravel(value, order="K") for name, value in cmem_args.items()}

    def copy_shared_memory_args(self, smem_args: Mapping[str, Any]) -> None:
        self.shared_bytes = smem_args["size"]

    def copy_texture_memory_args(self, texmem_args: Mapping[str, Any]) -> None:
        raise Error("`texmem_args` binds texture references, which CUDA 13 does not have", status=UNSUPPORTED)

    def set_sm_percentage(self, sm_percentage: float) -> None:
        raise Error("`cuda_sm_percentage` is not modelled", "Leave it out of the parameters.", UNSUPPORTED)
