#!/usr/bin/env python3
"""Flips bits in a kernel's machine code, and has Warpwright run, check or predict what results.

    ./dev build warpwright && ./dev exec bench/fuzz/damaged_code.py [--seconds 600] [--seed 0]

A result or a refusal passes. A crash, an internal error or a minute on one kernel fails, and its cubin is kept.
"""

import argparse
import itertools
import json
import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from fuzz_seeds import BUILD, SAMPLES

KEPT = BUILD / "fuzzing" / "damaged-code"
GPUS = {"a100": "sm_80", "h100": "sm_90", "rtx5090": "sm_120"}
INSTRUCTION_BITS = 128
# The rest only say when an instruction may issue.
MEANINGFUL_BITS = 105
OUTCOMES = {0: "ran", 1: "had a finding", 2: "faulted or was illegal", 3: "was not supported"}
LAUNCH = {
    "version": 1,
    "cubin": "damaged.cubin",
    "kernel": "varied",
    "grid": 2,
    "block": 64,
    "args": [
        {"name": "in", "type": "f32", "count": 512},
        {"name": "out", "type": "f32", "count": 128, "output": True},
        {"name": "counts", "type": "i32", "count": 2, "output": True},
        {"name": "n", "type": "i32", "value": 5},
    ],
}


def code_in(cubin: bytes) -> range:
    """The bytes of the ELF file's largest section of instructions."""
    executable = 0x4
    table, entry_bytes, entries = struct.unpack_from("<Q10xHH", cubin, 0x28)
    sections = (struct.unpack_from("<8xQ8xQQ", cubin, table + i * entry_bytes) for i in range(entries))
    return max((range(start, start + size) for flags, start, size in sections if flags & executable), key=len)


def damage(cubin: bytes, chance: random.Random) -> bytes:
    damaged = bytearray(cubin)
    instructions = code_in(cubin)[:: INSTRUCTION_BITS // 8]
    for start in chance.sample(instructions, chance.randint(1, 6)):
        byte, bit = divmod(chance.randrange(MEANINGFUL_BITS), 8)
        damaged[start + byte] ^= 1 << bit
    return bytes(damaged)


def outcome_of(words: list[str], work: Path) -> str:
    command = [str(BUILD / "warpwright"), *words, "--quiet", "--max-instructions", "100000", "launch.json"]
    variables = {**os.environ, "WARPWRIGHT_CACHE": str(work / "cache")}
    try:
        done = subprocess.run(command, cwd=work, env=variables, capture_output=True, timeout=60)
    except subprocess.TimeoutExpired:
        return "FAILED: it hung"
    return OUTCOMES.get(done.returncode, f"FAILED with status {done.returncode}: {done.stderr[-200:]!r}")


def fuzz(work: Path, seconds: float, seed: int) -> Counter[str]:
    (work / "launch.json").write_text(json.dumps(LAUNCH))
    trials = []
    for gpu, arch in GPUS.items():
        subprocess.run(["nvcc", "-cubin", "-lineinfo", f"-arch={arch}", SAMPLES / "varied.cu"], cwd=work, check=True)
        whole = (work / "varied.cubin").read_bytes()
        (work / "damaged.cubin").write_bytes(whole)
        for words in (["run", "--arch", arch], ["run", "--check", "--arch", arch], ["predict", "--gpu", gpu]):
            if (outcome := outcome_of(words, work)) != "ran":
                sys.exit(f"`{' '.join(words)}` of the undamaged kernel {outcome}")
            trials.append((whole, words))

    chance = random.Random(seed)
    outcomes: Counter[str] = Counter()
    end = time.monotonic() + seconds
    for number, (whole, words) in enumerate(itertools.cycle(trials)):
        if time.monotonic() > end:
            break
        (work / "damaged.cubin").write_bytes(damage(whole, chance))
        outcome = outcome_of(words, work)
        if outcome.startswith("FAILED"):
            kept = KEPT / f"{seed}-{number}"
            shutil.copytree(work, kept, ignore=shutil.ignore_patterns("cache", "varied.*"), dirs_exist_ok=True)
            print(f"{kept}: `{' '.join(words)}` {outcome}", flush=True)
            outcome = "FAILED"
        outcomes[outcome] += 1
    return outcomes


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--seconds", type=float, default=600)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as work:
        outcomes = fuzz(Path(work), arguments.seconds, arguments.seed)
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")
    return 1 if outcomes["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())
