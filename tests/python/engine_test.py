"""The nanobind module: that it does the work, gives what the program gives, and is a good guest in Python's process."""

import ctypes
import os
import signal
import subprocess
import tempfile
import threading
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

import warpwright as ww
from warpwright.engine import find_engine

# Its time depends on the data.
GATHER = """__global__ void gather(const float* from, const int* at, float* to, float by) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[at[i]] * by;
}"""
SLOW = """__global__ void spin(float* x) {
  for (int i = 0; i < 100000; ++i) x[0] = sinf(x[0]);
}"""
COUNT = 1 << 18


def gathering(at, values=None):
    values = np.random.default_rng(1).random(COUNT, np.float32) if values is None else values
    args = {"from": values, "at": at.astype(np.int32), "to": np.zeros(COUNT, np.float32), "by": np.float32(0.3)}
    return ww.Launch(code=GATHER, kernel="gather", grid=COUNT // 256, block=256, args=args, outputs=["to"])


def expected_of(launch):
    return launch.args["from"][launch.args["at"]] * launch.args["by"]


def by_program():
    return mock.patch.dict(os.environ, WARPWRIGHT_IN_PROCESS="0")


def without_durations(data):
    return {key: value for key, value in data.items() if not key.endswith("seconds")}


class InProcess(unittest.TestCase):
    scattered = gathering(np.random.default_rng(2).permutation(COUNT))

    def test_it_starts_no_program_and_saves_no_array(self):
        with mock.patch.object(subprocess, "run", None), mock.patch.object(np, "save", None):
            np.testing.assert_array_equal(ww.run(self.scattered).outputs["to"], expected_of(self.scattered))
            ordered = ww.explain(gathering(np.arange(COUNT)), gpu="h200", rewrites=False)
            self.assertGreater(ww.predict(self.scattered, gpu="h200").time_us, ordered.time_us)

    def test_its_reports_are_the_programs(self):
        for report in (
            lambda: ww.run(self.scattered, arch="sm_80", check=True),
            lambda: ww.predict(self.scattered, gpu="a100", warm=True, what_if={"l2.latency": "2x"}),
            lambda: ww.explain(self.scattered, gpu="h200", rewrites=False),
        ):
            with by_program():
                expected = report()
            self.assertEqual(without_durations(report().data), without_durations(expected.data))

    def test_the_callers_rounding_is_neither_used_nor_changed(self):
        upward, libm = 0x800, ctypes.CDLL("libm.so.6")
        expected = expected_of(self.scattered)
        libm.fesetround(upward)
        try:
            result = ww.run(self.scattered).outputs["to"]
            self.assertEqual(libm.fegetround(), upward)
        finally:
            libm.fesetround(0)
        np.testing.assert_array_equal(result, expected)

    def test_ctrl_c_stops_a_launch_that_would_take_days(self):
        endless = ww.Launch(code=SLOW, kernel="spin", grid=1, block=32, args={"x": np.ones(1, np.float32)})
        ww.run(endless)
        endless.grid = 10**7
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            ww.run(endless)
        np.testing.assert_array_equal(ww.run(self.scattered).outputs["to"], expected_of(self.scattered))

    def test_another_thread_runs_the_program(self):
        with ThreadPoolExecutor(1) as pool:
            self.assertIsNone(pool.submit(find_engine).result())
            ran = pool.submit(ww.run, self.scattered).result()
        np.testing.assert_array_equal(ran.outputs["to"], expected_of(self.scattered))

    def test_a_fork_runs_the_program(self):
        ww.run(self.scattered)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()
        if child == 0:
            try:
                is_right = np.array_equal(ww.run(self.scattered).outputs["to"], expected_of(self.scattered))
                os._exit(0 if is_right and find_engine() is None else 1)
            finally:
                os._exit(2)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_a_program_with_no_module_beside_it_does_the_work(self):
        with tempfile.TemporaryDirectory() as folder:
            wrapper = Path(folder) / "warpwright"
            wrapper.write_text('#!/bin/sh\nexec "$REAL_PROGRAM" "$@"\n')
            wrapper.chmod(0o755)
            with mock.patch.dict(os.environ, WARPWRIGHT=str(wrapper), REAL_PROGRAM=os.environ["WARPWRIGHT"]):
                self.assertIsNone(find_engine())
                np.testing.assert_array_equal(ww.run(self.scattered).outputs["to"], expected_of(self.scattered))


if __name__ == "__main__":
    unittest.main()
