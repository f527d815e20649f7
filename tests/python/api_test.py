"""The Python package, with NumPy's own results as the answers."""

import contextlib
import io
import os
import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np

import warpwright as ww
from warpwright.scratch import kept_text

ROOT = Path(__file__).resolve().parents[2]
SCALE = """__global__ void scale(const float2* in, float2* out, float by) {  // <script>
  out[threadIdx.x] = make_float2(in[threadIdx.x].x * by + SHIFT, in[threadIdx.x].y * by);
}"""


class Foreign:
    """Another library's array."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def scaling(values, **changes):
    args = {"in": values, "out": np.zeros((4, 8), np.complex64), "by": np.float32(2)}
    fields = {"code": SCALE, "kernel": "scale", "grid": 1, "block": 32, "outputs": ["out"], "defines": {"SHIFT": 1}}
    return ww.Launch(**(fields | {"args": args} | changes))


class Api(unittest.TestCase):
    values = (np.arange(32) * (1 - 3j)).astype(np.complex64).reshape(4, 8)

    def test_any_layout_of_an_array_gives_numpys_result(self):
        strided = np.repeat(self.values, 2, axis=1)[:, ::2]
        for given in (
            self.values,
            np.asfortranarray(self.values),
            self.values.astype(">c8"),
            strided,
            Foreign(strided),
        ):
            np.testing.assert_array_equal(ww.run(scaling(given)).outputs["out"], self.values * 2 + 1, strict=True)

    def test_a_report_is_text_and_data_and_its_html_is_escaped(self):
        explained = ww.explain(scaling(self.values), gpu="h200", rewrites=False)
        self.assertEqual(explained.time_us, ww.predict(scaling(self.values), gpu="h200").time_us)
        self.assertEqual(explained.bottleneck, "launch_overhead")
        self.assertIn("predicted on the NVIDIA H200", repr(explained))
        self.assertEqual(
            ww.Report({}, "<b>\n<script>")._repr_html_(), "<pre><strong>&lt;b&gt;</strong>\n&lt;script&gt;</pre>"
        )
        slower = ww.predict(scaling(self.values), gpu="h200", what_if={"launch.overhead_us": 50})
        self.assertGreater(slower.time_us, 50)

    def test_mistakes_are_named(self):
        with self.assertRaisesRegex(TypeError, "`in` is a list"):
            ww.run(scaling([1, 2]))
        with self.assertRaisesRegex(ValueError, "`outputs`"):
            ww.run(scaling(self.values, outputs=["result"]))
        with self.assertRaisesRegex(ValueError, "overlaps"):
            ww.run(scaling(None, args={"in": self.values, "out": self.values[1:], "by": np.float32(1)}))
        with self.assertRaisesRegex(ww.Error, "out of bounds") as caught:
            ww.run(scaling(self.values[:2]))
        self.assertEqual(caught.exception.status, 2)
        racing = ww.Launch(
            code="__global__ void k(int* x) { x[0] = threadIdx.x; }",
            kernel="k",
            grid=1,
            block=64,
            args={"x": np.zeros(1, np.int32)},
        )
        with self.assertRaisesRegex(ww.Error, "race") as caught:
            ww.run(racing, check=True)
        self.assertEqual(caught.exception.status, 1)

    def test_numpys_doubles_for_a_pointer_to_floats_are_warned_of(self):
        code = "__global__ void k(float* x) { x[0] += 1; }"
        launch = ww.Launch(code=code, kernel="k", grid=1, block=1, args={"x": np.ones(1)})
        with self.assertWarnsRegex(UserWarning, "`x` holds f64"):
            ww.run(launch)
        self.assertIn("`x` holds f64", ww.predict(launch).text)
        self.assertIn("`x` holds f64", ww.explain(launch, rewrites=False).text)
        launch.args = {"x": np.ones(1, np.float32)}
        self.assertNotIn("holds", ww.predict(launch).text)

    def test_floats_for_a_pointer_to_doubles_are_blamed_for_the_bad_access(self):
        code = "__global__ void k(double* x) { x[1] += 1; }"
        launch = ww.Launch(code=code, kernel="k", grid=1, block=1, args={"x": np.ones(2, np.float32)})
        for command in (ww.run, ww.predict):
            with self.assertRaisesRegex(ww.Error, "`x` holds f32"):
                command(launch)

    def test_reports_and_errors_name_no_folder_of_ours(self):
        racing = scaling(self.values, code=SCALE.replace("out[threadIdx.x]", "out[0]"))
        # From the root, the program writes every path as a relative one.
        for folder in (ROOT / "docs", "/"):
            with contextlib.chdir(folder):
                ran = ww.run(scaling(self.values))
                explained = ww.explain(scaling(self.values), rewrites=False)
                with self.assertRaisesRegex(ww.Error, "^kernel.cu:2: .*out of bounds"):
                    ww.run(scaling(self.values[:2]))
                with self.assertRaisesRegex(ww.Error, "^`scale` takes 3 arguments"):
                    ww.run(scaling(None, args={"out": self.values}))
                with self.assertRaisesRegex(ww.Error, r"\skernel.cu:2") as race:
                    ww.run(racing, check=True)
            self.assertIn("kernel.cu", [line["file"] for line in explained.data["lines"]])
            self.assertNotRegex(f"{ran} {ran.data} {explained} {explained.data} {race.exception}", "tmp|sources/")

    def test_globals_reach_the_kernel(self):
        launch = ww.Launch(
            code="__constant__ int table[2]; __global__ void k(int* x) { x[threadIdx.x] = table[1 - threadIdx.x]; }",
            kernel="k",
            grid=1,
            block=2,
            args={"x": np.zeros(2, np.int32)},
            outputs=["x"],
            globals={"table": np.array([3, 4], np.int32)},
        )
        self.assertEqual(ww.run(launch).outputs["x"].tolist(), [4, 3])
        launch.globals = {"table": [3, 4]}
        with self.assertRaisesRegex(TypeError, "`table` is a list"):
            ww.run(launch)

    def test_what_a_kernel_prints_is_shown_even_if_it_then_faults(self):
        code = '#include <cstdio>\n__global__ void k(int* x) { printf("error: %d\\n", threadIdx.x); x[1] = 0; }'
        for size in (2, 1):
            launch = ww.Launch(code=code, kernel="k", grid=1, block=2, args={"x": np.zeros(size, np.int32)})
            outcome = self.assertRaisesRegex(ww.Error, "out of bounds") if size == 1 else contextlib.nullcontext()
            with contextlib.redirect_stderr(io.StringIO()) as printed, outcome:
                ww.run(launch)
            self.assertEqual(printed.getvalue(), "error: 0\nerror: 1\n")

    def test_a_gpu_may_be_named_by_a_number(self):
        self.assertIn("RTX 4090", ww.predict(scaling(self.values), gpu=4090).data["gpu_name"])

    def test_anything_true_makes_the_caches_warm(self):
        for warm, caches in ((np.True_, "warm"), (0, "cold")):
            with tempfile.TemporaryDirectory() as folder:
                explained = ww.explain(scaling(self.values), warm=warm, rewrites=False, html=Path(folder) / "page.html")
            self.assertEqual(explained.data["caches"], caches)

    def test_a_damaged_source_in_the_cache_is_written_again(self):
        # A cache of its own: the tests that run meanwhile share the usual one.
        with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, WARPWRIGHT_CACHE=cache):
            kept_text("kernel.cu", "// whole").write_text("// wh")
            self.assertEqual(kept_text("kernel.cu", "// whole").read_text(), "// whole")

    def test_the_manuals_example_tunes_a_kernel_that_still_transposes(self):
        (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
        names = {}
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.chdir(folder),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            exec(example, names)
            ww.tune(names["launch"], "turn-tuned", candidates=1)
            turned = ww.run("turn-tuned/launch.json").outputs["turned"]
        self.assertGreater(names["tuned"].speedup, 1.3)
        np.testing.assert_array_equal(turned, names["image"].T.ravel())


if __name__ == "__main__":
    unittest.main()
