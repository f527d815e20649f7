"""Valid inputs for each parser to start from: those in samples/, and those that the tools write."""

import gzip
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
SAMPLES = Path(__file__).resolve().parent / "samples"
KINDS_OF_REQUEST = 24  # In runtime.cpp's list.


def tracers_stream() -> bytes:
    """A stretch with one load, which then runs twice: src/trace/valgrind/stream.h."""

    def record(tag: int, payload: bytes = b"") -> bytes:
        return struct.pack("<II", tag, len(payload) // 8) + payload

    file, instruction, operation, stretch, end, first_stretch = 0, 2, 3, 4, 8, 9
    return b"".join(
        [
            record(file, b"loop.c\0\0"),
            record(instruction, struct.pack("<QQ", 0x1000, 7)),
            record(operation, struct.pack("<HHI64s", 1, 40, 8, b"\x0b")),
            record(stretch, struct.pack("<Q", 0)),
            *[record(first_stretch, struct.pack("<Q", 0x2000))] * 2,
            record(end),
        ]
    )


def run_tools(work: Path) -> None:
    def run(*words: str | Path) -> bytes:
        return subprocess.run(words, cwd=work, check=True, capture_output=True).stdout

    tool = BUILD / "warpwright"
    for arch in ("80", "90", "120"):
        run("nvcc", "-cubin", "-lineinfo", f"-arch=sm_{arch}", "app.cu", "-o", f"{arch}.cubin")
        (work / f"{arch}.sass").write_bytes(run("nvdisasm", "-hex", "-gi", "-c", "-ndf", f"{arch}.cubin"))
    run("nvcc", "-cubin", "-rdc=true", "-arch=sm_90", "app.cu", "-o", "relocatable.cubin")
    for mode in ("none", "speed", "size"):
        run("nvcc", "-fatbin", "-arch=sm_90", f"--compress-mode={mode}", "app.cu", "-o", f"{mode}.fatbin")
    run(tool, "capture", "-o", "capture", "app.cu")
    run(tool, "predict", "--save-baseline", "baseline.json", "capture")
    compiler = "x86_64-conda-linux-gnu-g++"
    run(compiler, "-S", "-O1", "-fdump-tree-ssa-lineno-blocks=loops.gimple", ROOT / "examples/liveness/energy.c")
    run(compiler, "-std=c++17", f"-I{ROOT}/include", "make_region.cc", "-o", "make_region")
    run("./make_region", "one.region")
    (work / "undamaged.requests").write_bytes(b"".join(bytes([place, 0]) for place in range(KINDS_OF_REQUEST)))
    (work / "loop.stream").write_bytes(tracers_stream())
    np.save(work / "ramp.npy", np.arange(64, dtype=np.float32))
    np.save(work / "turned.npy", np.asfortranarray(np.arange(24, dtype=">i2").reshape(2, 3, 4)))
    (work / "cache.json.gz").write_bytes(gzip.compress((SAMPLES / "tables/cache.json").read_bytes()))


def make_seeds(folder: Path) -> None:
    """Fills `seeds`, with a folder for each parser, and then `named`, with the files that those name."""

    def add(parser: str, files: Iterable[Path]) -> None:
        (folder / "seeds" / parser).mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copy(file, folder / "seeds" / parser)

    for each in SAMPLES.iterdir():
        if each.is_dir():
            add(each.name, each.iterdir())
    add("machine", (ROOT / "machines").glob("*.toml"))
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch) / "launches"
        shutil.copytree(SAMPLES, work)
        run_tools(work)
        for parser in ("cubin", "fatbin", "gimple", "npy", "region"):
            add(parser, work.glob(f"*.{parser}"))
        add("listing", work.glob("*.sass"))
        add("reports", work.glob("*.stream"))
        add("runtime", work.glob("*.requests"))
        add("tables", work.glob("*.gz"))
        add("saved", [work / "baseline.json", work / "capture/capture.json"])
        for file in (work / "capture/launches").glob("*.memory.json"):
            file.write_text(file.read_text().replace("../memory.pack", "memory.pack"))
            add("memory", [file])
        (folder / "named").mkdir(exist_ok=True)
        for name in ("app.cu", "90.cubin", "size.fatbin", "ramp.npy", "capture/memory.pack"):
            shutil.copy(work / name, folder / "named")
