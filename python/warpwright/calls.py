"""Takes a launch to whichever will do the work: the engine in this process, or the program."""

import dataclasses
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpwright.engine import Answer, Arrays, find_engine
from warpwright.launch import Launch
from warpwright.program import Error, Reply, call, pass_on, read_json, read_reply
from warpwright.scratch import kept_text

FilePath = str | os.PathLike[str]
Outputs = dict[str, NDArray[Any]]


def options(**values: FilePath | float | None) -> list[str]:
    """A flag is given if it is true, and any other option unless it is None."""
    words = []
    for name, value in values.items():
        if value is not None and value is not False:
            words.append("--" + name.replace("_", "-") + ("" if value is True else f"={value}"))
    return words


def model_options(gpu: FilePath | None, warm: bool) -> list[str]:
    return options(gpu=gpu or None, warm=bool(warm))


@contextmanager
def with_private_folders(launch: Launch) -> Iterator[tuple[Launch, list[Path]]]:
    """The first folder is new and empty. Code goes to the cache, so that it is compiled once."""
    with tempfile.TemporaryDirectory(prefix="warpwright-") as scratch:
        private = [Path(scratch).resolve()]
        if launch.code is not None and launch.source is None:
            source = kept_text("kernel.cu", launch.code)
            launch = dataclasses.replace(launch, code=None, source=source)
            private.append(source.parent)
        yield launch, private


def without_launch_file(reply: Reply) -> Reply:
    if "launch" in reply.data:
        reply.data["launch"] = None
    return reply


def call_program(launch: Launch | FilePath, command: str, words: list[str]) -> Reply:
    if not isinstance(launch, Launch):
        return call(command, [*words, os.path.abspath(launch)])
    with with_private_folders(launch) as (launch, private):
        return without_launch_file(call(command, [*words, str(launch.save(private[0]))], private))


def call_engine(launch: Launch, command: Callable[[bytes, Arrays], Answer]) -> tuple[Reply, Outputs]:
    with with_private_folders(launch) as (launch, private):
        path, buffers = launch.save_without_arrays(private[0])
        as_bytes = {name: flat.view(np.uint8) for name, flat in buffers.items()}
        status, as_json, as_text, printed, outputs = command(os.fsencode(path), as_bytes)
    pass_on(printed)
    return without_launch_file(read_reply(status, read_json(as_json), as_text, private)), outputs


def execute(launch: Launch | FilePath, arch: str | None, check: bool) -> tuple[Reply, Outputs]:
    """The outputs are flat, and may be bytes."""
    arch, check = str(arch or ""), bool(check)
    if isinstance(launch, Launch) and (engine := find_engine()):
        return call_engine(launch, lambda path, arrays: engine.run(path, arrays, os.fsencode(arch), check))
    with tempfile.TemporaryDirectory() as saved:
        # The arrays take the place of the files, which will be gone.
        saved_line = f"Saved as .npy files in {saved}.\n"
        try:
            reply = call_program(launch, "run", options(arch=arch or None, check=check, save=saved))
        except Error as error:
            raise Error(error.message.replace(saved_line, ""), error.fix, error.status) from None
        outputs = {path.stem: np.load(path) for path in sorted(Path(saved).glob("*.npy"))}
    return reply._replace(text=reply.text.replace(saved_line, "")), outputs


def model(
    launch: Launch | FilePath, gpu: FilePath | None, warm: bool, what_if: Sequence[str] = (), *, explains: bool = False
) -> Reply:
    """Predicts it, or explains it without rewrites."""
    if isinstance(launch, Launch) and (engine := find_engine(looks_for_gpu=not gpu)):
        command = engine.explain if explains else engine.predict
        named, changes = os.fsencode(str(gpu or "")), [os.fsencode(change) for change in what_if]
        return call_engine(launch, lambda path, arrays: command(path, arrays, named, bool(warm), changes))[0]
    words = model_options(gpu, warm) + options(no_rewrites=explains) + [f"--what-if={change}" for change in what_if]
    return call_program(launch, "explain" if explains else "predict", words)
