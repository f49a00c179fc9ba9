"""cmake --install, CPack and find_package."""

import re
import unittest

from users_project import BUILD, ROOT, ProjectTest

CHECK_EIGEN = ("run", "--backend=eigen", "--kernel=eigen.abs", "--cases=10")


class Package(ProjectTest):
    def test_a_moved_tree_serves_a_project(self):
        self.call("cmake", "--install", BUILD, "--prefix", "first")
        tree = (self.directory / "first").rename(self.directory / "moved tree")
        for file in tree.rglob("*.cmake"):
            self.assertNotIn(str(ROOT), file.read_text())
        (self.directory / "link").symlink_to(tree / "bin/tensorcheck")
        self.call("./link", *CHECK_EIGEN)
        self.build_and_run(f"-DCMAKE_PREFIX_PATH={tree}")
        self.call("./link", "run", "--backend=build/librelu_plugin.so", "--cases=10")
        self.call("cmake", "--build", "build", "--target", "fuzzed_tests")
        self.call("./link", "run", "--backend=build/fuzzed_tests", "--cases=10")
        if list(tree.rglob("libfuzzer.a")):
            self.call(
                "./link",
                "fuzz",
                "--backend=build/fuzzed_tests",
                "--kernel=*.Right",
                "--time=1",
            )
            self.call("build/plain_fuzzer", "-runs=1")

    def test_both_packages_hold_a_program_that_runs(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
        [deb], [archive] = self.directory.glob("*.deb"), self.directory.glob("*.tar.gz")
        self.assertIn("libmpfr", self.call("dpkg-deb", "--field", deb, "Depends"))
        self.call("dpkg-deb", "--extract", deb, "root")
        self.call("root/usr/bin/tensorcheck", *CHECK_EIGEN)
        self.call("tar", "xf", archive, "--strip-components=1")
        self.call("bin/tensorcheck", *CHECK_EIGEN)

    def test_public_headers_include_no_library_of_ours(self):
        frameworks = {"gtest.h": "gtest/", "rapidcheck.h": "rapidcheck"}
        for header in (ROOT / "include").rglob("*.h"):
            allowed = ("tensorcheck/", "dlpack/", frameworks.get(header.name, "std"))
            if header.name.startswith("opencl"):
                allowed += ("CL/", "sys/", "dlfcn.h", "unistd.h")
            for name in re.findall(r"#include .(.*).", header.read_text()):
                self.assertTrue(name.isidentifier() or name.startswith(allowed), name)


if __name__ == "__main__":
    unittest.main()
