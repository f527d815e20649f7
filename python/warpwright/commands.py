"""Each command takes a Launch, or the path of a launch file. All but `run` take a capture too."""

import dataclasses
import os
import shutil
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from warpwright.calls import FilePath, call_program, execute, model, model_options, options
from warpwright.launch import ForeignLaunch, Launch
from warpwright.program import UNSUPPORTED, Error, call
from warpwright.reports import Explanation, Prediction, Run, Tuning

DEFAULT_ARCH = "sm_90"


@dataclasses.dataclass(frozen=True)
class Gpu:
    name: str
    arch: int
    stands_in: bool
    """Whether it takes the place of this computer's GPU, which has no description."""


def find_gpu(gpu: FilePath | None = None) -> Gpu:
    """The GPU that a prediction would be for. Only the program knows how names and machine files are read."""
    idle = Launch(code="__global__ void idle() {}", kernel="idle", grid=1, block=32)
    prediction = predict(idle, gpu=gpu)
    stands_in = "There is no description of this computer's" in prediction.text
    return Gpu(prediction.data["gpu_name"], arch_number(prediction.data["arch"]), stands_in)


def arch_number(arch: str) -> int:
    digits = str(arch).removeprefix("sm_")
    if not digits.isdecimal():
        raise ValueError(f"`{arch}` is not an architecture, such as sm_90")
    return int(digits)


def compiled_for(gpu: FilePath | None, launch: Launch | ForeignLaunch | FilePath) -> Launch | FilePath:
    if not isinstance(launch, ForeignLaunch):
        return launch
    launch.warn_of_doubts()
    return launch.compiled(find_gpu(gpu).arch)


def run(launch: Launch | ForeignLaunch | FilePath, *, arch: str | None = None, check: bool = False) -> Run:
    """Executes it on the CPU. With `check`, a race or a bad access raises an Error."""
    if isinstance(launch, ForeignLaunch):
        arch = arch or DEFAULT_ARCH
        done = run(launch.compiled(arch_number(arch)), arch=arch, check=check)
        return Run(done.data, done.text, launch.outputs_from(done.outputs))
    reply, outputs = execute(launch, arch, check)
    for warning in reply.data.get("warnings", []):
        warnings.warn(warning, stacklevel=2)
    for output in reply.data.get("outputs", []):
        output["file"] = None
    if isinstance(launch, Launch):
        outputs = {name: launch.shaped(name, outputs[name]) for name in launch.outputs}
    return Run(reply.data, reply.text, outputs)


def predict(
    launch: Launch | ForeignLaunch | FilePath,
    *,
    gpu: FilePath | None = None,
    warm: bool = False,
    what_if: Mapping[str, float | str] | None = None,
) -> Prediction:
    if str(gpu) == "all":
        raise ValueError("a prediction is for one GPU")
    if isinstance(what_if, str):
        raise TypeError('`what_if` must be a dictionary, such as {"l2.latency": "0.5x"}')
    changes = [f"{key}={value}" for key, value in (what_if or {}).items()]
    reply = model(compiled_for(gpu, launch), gpu, warm, changes)
    return Prediction(reply.data, reply.text)


def explain(
    launch: Launch | ForeignLaunch | FilePath,
    *,
    gpu: FilePath | None = None,
    warm: bool = False,
    rewrites: bool = True,
    html: FilePath | None = None,
) -> Explanation:
    no_rewrites = not rewrites or isinstance(launch, ForeignLaunch)
    launch = compiled_for(gpu, launch)
    if no_rewrites and html is None:
        reply = model(launch, gpu, warm, explains=True)
    else:
        reply = call_program(launch, "explain", model_options(gpu, warm) + options(no_rewrites=no_rewrites, html=html))
    return Explanation(reply.data, reply.text)


def tune(
    launch: Launch | FilePath,
    output: FilePath,
    *,
    gpu: FilePath | None = None,
    warm: bool = False,
    candidates: int | None = None,
    seconds: float | None = None,
    tolerance: float | None = None,
    params: Mapping[str, Sequence[int | str]] | None = None,
) -> Tuning:
    """Writes the new source, its patch and its launch file in the folder `output`.

    A Launch is saved in a new folder there, since the new launch file needs its arrays.
    """
    if isinstance(launch, ForeignLaunch):
        raise Error(
            "`tune` rewrites only CUDA C++", "Choose among Triton's configurations with `triton.rank`.", UNSUPPORTED
        )
    budget = None if seconds is None else f"{seconds}s"
    words = model_options(gpu, warm) + options(candidates=candidates, budget=budget, tolerance=tolerance, output=output)
    words += [f"--param={name}={','.join(map(str, values))}" for name, values in (params or {}).items()]
    with ExitStack() as on_failure:
        if isinstance(launch, Launch):
            os.makedirs(output, exist_ok=True)
            original = tempfile.mkdtemp(prefix="original-", dir=output)
            on_failure.callback(shutil.rmtree, original)
            launch = launch.save(original)
        reply = call("tune", [*words, os.path.abspath(launch)])
        on_failure.pop_all()
    return Tuning(reply.data, reply.text, Path(reply.data["source"]).read_text(encoding="utf-8", errors="replace"))
