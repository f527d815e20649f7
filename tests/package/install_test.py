"""What `cmake --install` makes, used from another folder. Takes cmake, the build folder and the toolkit."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CMAKE, BUILD, TOOLKIT = sys.argv[1:]
WITH_OPENMP = """#include <omp.h>
__global__ void down_columns(float* p) { p[threadIdx.x * 1024] = 0; }
int threads() { return omp_get_max_threads(); }
"""


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run([CMAKE, "--install", BUILD, "--prefix", cls.folder / "made"], check=True, capture_output=True)
        cls.package = (cls.folder / "made").rename(cls.folder / "moved")

    def result_of(self, *words):
        done = subprocess.run(
            [self.package / "warpwright", *words, "--json"],
            cwd=self.folder,
            env={**os.environ, "PATH": f"{TOOLKIT}/bin:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            check=False,
        )
        result = json.loads(done.stdout)
        self.assertNotIn("error", result)
        return result

    def test_it_tunes_an_example(self):
        tuned = self.result_of("tune", "--candidates", "4", self.package / "examples/brighten/launch.json")
        self.assertGreater(tuned["speedup"], 1.2)

    def test_python_loads_its_module(self):
        script = "from warpwright.engine import find_engine; assert find_engine()"
        variables = {**os.environ, "WARPWRIGHT": str(self.package / "warpwright")}
        self.assertEqual(subprocess.run([sys.executable, "-B", "-c", script], env=variables, check=False).returncode, 0)

    def test_it_has_every_header_that_the_build_has(self):
        for header in Path(BUILD, "clang-include").iterdir():
            self.assertTrue((self.package / "clang-include" / header.name).exists(), header.name)

    def test_its_manual_links_only_to_what_it_has(self):
        links = [
            page.parent / target
            for page in [self.package / "README.md", *self.package.glob("docs/*.md")]
            for target in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text(encoding="utf-8"))
        ]
        self.assertGreater(len(links), 100)
        self.assertEqual([link for link in links if not link.exists()], [])

    def test_it_reads_a_source_that_uses_openmp(self):
        (self.folder / "app.cu").write_text(WITH_OPENMP)
        self.assertEqual([finding["line"] for finding in self.result_of("lint", "app.cu")["findings"]], [2])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
