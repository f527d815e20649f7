#!/usr/bin/env python3
"""Times Python's calls in its own process, and through the program. Their kernel is already compiled.

./dev build && PYTHONPATH=python WARPWRIGHT=build/warpwright ./dev exec bench/python_calls.py
"""

import functools
import os
import time
from collections.abc import Callable

import numpy as np

import warpwright as ww

CODE = """__global__ void twice(const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = 2 * x[i];
}"""
TRIES = 3


def least_milliseconds(call: Callable[[], object], *, in_process: bool) -> float:
    os.environ["WARPWRIGHT_IN_PROCESS"] = str(int(in_process))
    times = []
    for _ in range(TRIES):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return 1000 * min(times)


def main() -> None:
    print("| Call | Two arrays of | In process, ms | By the program, ms |\n|---|--:|--:|--:|")
    for mebibytes in (1, 256):
        x = np.ones(mebibytes << 18, np.float32)
        args = {"x": x, "y": np.zeros_like(x)}
        launch = ww.Launch(code=CODE, kernel="twice", grid=x.size // 256, block=256, args=args, outputs=["y"])
        calls: dict[str, Callable[[], object]] = {
            "predict": functools.partial(ww.predict, launch, gpu="h100"),
            "run": functools.partial(ww.run, launch),
        }
        for name, call in calls.items():
            own, program = (least_milliseconds(call, in_process=choice) for choice in (True, False))
            print(f"| `{name}` | {mebibytes} MiB | {own:.0f} | {program:.0f} |")


if __name__ == "__main__":
    main()
