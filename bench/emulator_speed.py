#!/usr/bin/env python3
"""Prints the emulator's warp instructions a second on one core, for the medium case of each plain kernel."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent
sys.path.insert(0, str(BENCH / "corpus"))

import cases  # noqa: E402

GEMM_FLOOR_MILLIONS = 40


def run(tool: Path, case: cases.Case) -> tuple[int, float]:
    """The warp instructions of a case, and the seconds spent emulating them."""
    with tempfile.TemporaryDirectory() as scratch:
        launch = Path(scratch) / "launch.json"
        launch.write_text(json.dumps(case.launch))
        command = [str(tool), "run", str(launch), "--json", "--jobs", "1"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{case.id}: exit {done.returncode}: {done.stderr.strip()}")
    result = json.loads(done.stdout)
    return result["warp_instructions"], result["emulation_seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, default=BENCH.parent / "build/warpwright")
    parser.add_argument("--only", default="", help="a regular expression on case ids")
    parser.set_defaults(sample=0)
    options = parser.parse_args()
    if not options.tool.is_file():
        parser.error(f"{options.tool} does not exist; make it with ./dev build")
    plain = (case for case in cases.load(BENCH / "corpus", ["kernels"]) if case.id.endswith("/medium/plain"))
    chosen = cases.select(options, plain)

    print(f"{'kernel':<20}{'warp instructions':>18}{'seconds':>9}{'millions a second':>19}")
    millions: dict[str, float] = {}
    for case in chosen:
        instructions, seconds = run(options.tool, case)
        millions[case.family] = instructions / seconds / 1e6
        print(f"{case.family:<20}{instructions:>18,}{seconds:>9.2f}{millions[case.family]:>19.1f}", flush=True)
    print(f"{'geometric mean':<47}{statistics.geometric_mean(millions.values()):>19.1f}")
    if "gemm" in millions and millions["gemm"] < GEMM_FLOOR_MILLIONS:
        raise SystemExit(f"gemm is under {GEMM_FLOOR_MILLIONS} million warp instructions a second")


if __name__ == "__main__":
    main()
