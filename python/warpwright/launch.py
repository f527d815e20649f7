"""A launch of a kernel on NumPy's arrays, and the launch file that stands for it."""

import json
import operator
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpwright.program import BAD_INPUT, Error

Size = int | Sequence[int]


def as_array(name: str, value: Any) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        return value
    if not hasattr(value, "__dlpack__"):
        # Which type a Python number should have is the kernel's to say, and the wrong one would give other bits.
        raise TypeError(f"`{name}` is a {type(value).__name__}: give an array, or a scalar such as numpy.int32(n)")
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError) as error:
        advice = "copy it to the CPU, and view a type that NumPy lacks, such as bfloat16, as integers"
        raise TypeError(f"`{name}` cannot be read ({error}): {advice}") from error


def flat_numbers(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """In C's order. Complex numbers become pairs of floats, and records their bytes."""
    flat = np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("=")).reshape(-1)
    if flat.dtype.hasobject or flat.dtype.kind not in "biufcV":
        raise TypeError(f"`{name}` holds {flat.dtype}, and not numbers")
    if flat.dtype.kind == "c":
        return flat.view(flat.real.dtype)
    return flat.view(np.uint8) if flat.dtype.kind in "bV" else flat


def describe_buffer(name: str, flat: NDArray[Any], *, output: bool) -> dict[str, Any]:
    return {"name": name, "type": flat.dtype.name, "count": flat.size, "output": output}


def as_variable(name: str, value: Any) -> NDArray[Any]:
    return np.atleast_1d(value if isinstance(value, np.generic) else as_array(name, value))


def sizes_of(size: Size, name: str = "grid") -> list[int]:
    try:
        return [operator.index(each) for each in np.atleast_1d(size)]
    except TypeError:
        raise TypeError(f"`{name}` is {size!r}: give whole numbers, as `//` does") from None


def write_launch_file(root: Path, launch: Mapping[str, Any]) -> Path:
    (root / "launch.json").write_text(json.dumps(launch, indent=2), encoding="utf-8")
    return root / "launch.json"


@dataclass(kw_only=True)
class Launch:
    """Give `source`, a CUDA file, `code`, its text, or `cubin`, compiled code.

    `args` are the kernel's, in order, by any C++ names. An array may be NumPy's or any that speaks DLPack on the CPU,
    and is never changed. `outputs` names those that the kernel writes. The other fields are as in a launch file.
    """

    kernel: str
    grid: Size
    block: Size
    source: str | os.PathLike[str] | None = None
    code: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)
    outputs: Sequence[str] = ()
    defines: Mapping[str, int | float | str] = field(default_factory=dict)
    include: Sequence[str | os.PathLike[str]] = ()
    flags: Sequence[str] = ()
    shared_bytes: int = 0
    cubin: bytes | None = field(default=None, repr=False)
    globals: Mapping[str, Any] = field(default_factory=dict)
    cooperative: bool = False

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Writes launch.json, and what it needs, into a new or empty folder. Gives its path."""
        root = Path(folder)
        self._check()
        buffers = self._buffers()
        launch = self._begin_saving(root, buffers)
        for key, stem in (("args", "argument"), ("globals", "global")):
            for index, entry in enumerate(launch[key]):
                if "count" in entry:
                    entry["fill"] = {"kind": "file", "path": f"{stem}{index}.npy"}
                    np.save(root / entry["fill"]["path"], buffers[entry["name"]])
        return write_launch_file(root, launch)

    def save_without_arrays(self, root: Path) -> tuple[Path, dict[str, NDArray[Any]]]:
        """The same with no fills, for a caller that takes the buffers' contents from memory. Gives those too."""
        self._check()
        buffers = self._buffers()
        return write_launch_file(root, self._begin_saving(root, buffers)), buffers

    def _check(self) -> None:
        if sum(each is not None for each in (self.source, self.code, self.cubin)) != 1:
            raise ValueError("a launch takes either `source` or `code`, or else `cubin`")
        if not isinstance(self.args, Mapping):
            raise TypeError('`args` must name each argument, as in {"x": x, "n": numpy.int32(n)}')
        if isinstance(self.outputs, str) or not set(self.outputs) <= set(self.args):
            raise ValueError(f"`outputs` is {self.outputs!r}, and not a list of some of {list(self.args)}")
        for name in [*self.args, *self.globals]:
            if not isinstance(name, str) or not name.isprintable():
                raise Error(f"{name!r} is not a C++ name", "Use letters, digits and `_`.", BAD_INPUT)
        if both := self.args.keys() & self.globals.keys():
            raise Error(f"`{min(both)}` names both an argument and a global", "Rename the argument.", BAD_INPUT)
        self._require_separate_outputs()

    def _buffers(self) -> dict[str, NDArray[Any]]:
        arrays = self._array_arguments() | {name: as_variable(name, value) for name, value in self.globals.items()}
        return {name: flat_numbers(name, array) for name, array in arrays.items()}

    def _array_arguments(self) -> dict[str, NDArray[Any]]:
        return {name: as_array(name, value) for name, value in self.args.items() if not isinstance(value, np.generic)}

    def _begin_saving(self, root: Path, buffers: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
        root.mkdir(parents=True, exist_ok=True)
        if any(root.iterdir()):
            raise FileExistsError(f"{root} is not empty")
        return {
            "version": 1,
            **self._save_code(root),
            "kernel": self.kernel,
            "grid": sizes_of(self.grid),
            "block": sizes_of(self.block, "block"),
            "shared_bytes": operator.index(self.shared_bytes),
            "cooperative": bool(self.cooperative),
            "defines": {
                name: str(int(value) if isinstance(value, bool) else value) for name, value in self.defines.items()
            },
            "flags": [*(f"-I{os.path.abspath(each)}" for each in self.include), *self.flags],
            "args": [self._describe_argument(name, buffers) for name in self.args],
            "globals": [describe_buffer(name, buffers[name], output=False) for name in self.globals],
        }

    def _save_code(self, root: Path) -> dict[str, str]:
        if self.source is not None:
            return {"source": os.path.abspath(self.source)}
        if self.cubin is not None:
            (root / "kernel.cubin").write_bytes(self.cubin)
            return {"cubin": "kernel.cubin"}
        (root / "kernel.cu").write_text(self.code or "", encoding="utf-8")
        return {"source": "kernel.cu"}

    def _require_separate_outputs(self) -> None:
        """Each array becomes a buffer of its own, so the kernel would not see its stores through another."""
        arrays = self._array_arguments()
        for output in arrays.keys() & set(self.outputs):
            for name, array in arrays.items():
                if name != output and np.may_share_memory(array, arrays[output]):
                    raise ValueError(f"`{name}` overlaps the output `{output}`: give a copy, or capture a program")

    def _describe_argument(self, name: str, buffers: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
        value = self.args[name]
        if isinstance(value, np.generic):
            if name in self.outputs:
                raise ValueError(f"`{name}` is a scalar, so it cannot be an output")
            if value.dtype.kind in "biu":
                return {"name": name, "type": value.dtype.name, "value": value.item()}
            if value.dtype.kind == "f":
                return {
                    "name": name,
                    "type": value.dtype.name,
                    "value": value.item() if np.isfinite(value) else str(value),
                }
            return {"name": name, "bytes": value.tobytes().hex()}
        return describe_buffer(name, buffers[name], output=name in self.outputs)

    def shaped(self, name: str, flat: NDArray[Any]) -> NDArray[Any]:
        """A saved output, with the shape and the type of its argument."""
        given = as_array(name, self.args[name])
        return flat.view(given.dtype.newbyteorder("=")).reshape(given.shape)


class ForeignLaunch(ABC):
    """A launch of a kernel that another compiler makes, once the architecture is known."""

    @abstractmethod
    def compiled(self, arch: int) -> Launch:
        """For sm_`arch`."""

    @abstractmethod
    def outputs_from(self, buffers: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """What the compiled launch's outputs mean to the caller."""

    @abstractmethod
    def warn_of_doubts(self) -> None:
        """Warns where the compiled launch's time may not be this one's."""
