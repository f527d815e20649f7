"""Finds and runs the `warpwright` program, and reads its replies."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

# Exit statuses: for a mistake, and for what is valid but not supported.
BAD_INPUT = 2
UNSUPPORTED = 3


class Error(Exception):
    """What the program refused or found. `status` is its exit status: docs/commands.md."""

    def __init__(self, message: str, fix: str = "", status: int = 4) -> None:
        super().__init__(f"{message}\nfix: {fix}" if fix else message)
        self.message = message
        self.fix = fix
        self.status = status

    @property
    def gpu_would_refuse(self) -> bool:
        """Whether the launch is beyond the GPU's limits, so that a tuner should pass over it."""
        return "a GPU would refuse this launch" in self.message or "uses too much shared data" in self.message


def find_program() -> str:
    """That of $WARPWRIGHT, or else the wheel's own, or else the one on PATH."""
    own = Path(__file__).parent / "tool" / "warpwright"
    found = shutil.which(os.environ.get("WARPWRIGHT") or (str(own) if own.exists() else "warpwright"))
    if found is None:
        raise Error("the warpwright program was not found", "Install the wheel, or set WARPWRIGHT to the program.")
    return found


def without_folders(value: Any, folders: Sequence[Path]) -> Any:
    """Text or JSON, in which the files of these folders have only their own names."""
    if not folders:
        return value
    # The program shortens a path that is below the current folder.
    spellings = [spelling for folder in folders for spelling in (str(folder), os.path.relpath(folder))]
    any_folder = "(?:" + "|".join(map(re.escape, spellings)) + ")/"
    # A line of a launch file that the caller never saw would not help.
    unwanted = re.compile(rf"{any_folder}launch\.json(?::\d+)?: |{any_folder}")

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: clean(each) for key, each in part.items()}
        if isinstance(part, list):
            return [clean(each) for each in part]
        return unwanted.sub("", part) if isinstance(part, str) else part

    return clean(value)


class Reply(NamedTuple):
    data: dict[str, Any]
    text: str


def pass_on(printed: bytes) -> None:
    """Shows what a kernel printed on standard error, as the program does beside JSON. That stream takes any text."""
    if printed:
        print(printed.decode(errors="replace"), end="", file=sys.stderr)


def read_json(output: bytes) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(output.decode(errors="replace"))
    return data


def read_reply(status: int, data: dict[str, Any], as_text: bytes, private: Sequence[Path]) -> Reply:
    """Raises what the command refused or found. The `private` folders mean nothing to the caller, so none is named."""
    data = without_folders(data, private)
    if "error" in data:
        raise Error(data["error"]["message"], data["error"]["fix"] or "", data["error"]["status"])
    text = without_folders(as_text.decode(errors="replace"), private)
    if status != 0:
        raise Error(text, status=status)
    return Reply(data, text)


def call(command: str, words: list[str], private: Sequence[Path] = ()) -> Reply:
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch) / "report.txt"
        done = subprocess.run(
            [find_program(), command, "--json", "--quiet", "--text", str(text), *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        report = text.read_bytes() if text.exists() else b""
    try:
        data = read_json(done.stdout)
    except json.JSONDecodeError:
        last_words = done.stderr.decode(errors="replace").strip()
        raise Error(f"warpwright ended with status {done.returncode}: {last_words}") from None
    printed = done.stderr
    if "error" in data:
        # The program's own account of it comes last.
        printed = printed.rpartition(f"error: {data['error']['message']}".encode())[0]
    pass_on(printed)
    return read_reply(done.returncode, data, report, private)


def main() -> None:
    """The wheel's command."""
    program = find_program()
    if os.path.samefile(program, sys.argv[0]):
        sys.exit("warpwright: this installation has no program; set WARPWRIGHT to one")
    os.execv(program, [program, *sys.argv[1:]])
