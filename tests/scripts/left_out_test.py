"""A missing or old library costs one line, in CMake and in scripts/install-packages."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class InFolder(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.folder = Path(directory.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        return path

    def call(self, *command, status=0):
        """Returns stderr, with the stand-ins in bin/ first on the path."""
        result = subprocess.run(
            command,
            env={**os.environ, "PATH": f"{self.folder}/bin:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stderr


class Configuring(InFolder):
    def configure(self, *settings):
        """Returns the reasons by part, and keeps the sources that would be built."""
        build = self.folder / "build"
        text = self.call(
            os.environ["CMAKE"],
            *("-S", ROOT, "-B", build, "-G", "Ninja", "--log-level=NOTICE"),
            *(f"-D{one}" for one in ("TENSORCHECK_BUILD_TESTS=OFF", *settings)),
        )
        commands = json.loads((build / "compile_commands.json").read_text())
        self.sources = " ".join(one["file"] for one in commands)
        self.assertIn("tensorcheck_eigen", self.sources)
        lines = [x.removeprefix("tensorcheck leaves out ") for x in text.splitlines()]
        return dict(line.split(": ", 1) for line in lines)

    def nvcc(self, version):
        script = f"""#!/bin/sh
            [ "$1" != --version ] || exec echo "Cuda compilation tools, release {version}, V0"
            echo "error: unsupported GNU version!" >&2
            exit 1"""
        return f"CMAKE_CUDA_COMPILER={self.write('bin/nvcc', script)}"

    def test_old_libraries_are_left_out(self):
        header = "#define DNNL_VERSION_MAJOR 2\n#define DNNL_VERSION_MINOR 5\n"
        self.write("include/oneapi/dnnl/dnnl_version.h", header)
        empty = self.write("libempty.a", "!<arch>\n")
        reasons = self.configure(
            self.nvcc("11.5"),
            f"DNNL_INCLUDE_DIR={self.folder}/include",
            f"DNNL_LIBRARY={empty}",
            f"TENSORCHECK_LIBFUZZER={empty}",
            f"TENSORCHECK_LIBFUZZER_NO_MAIN={empty}",
            "TENSORCHECK_BUILD_TESTS=ON",
            "CMAKE_DISABLE_FIND_PACKAGE_rapidcheck=ON",
        )
        self.assertIn("version 11.5", reasons["the CUDA code"])
        self.assertIn("2.6", reasons["the oneDNN back end"])
        self.assertIn("libFuzzer", reasons["campaigns"])
        self.assertIn("rapidcheck", reasons["its tests"])
        for part in ".cu", "tensorcheck_onednn", "unit_tests":
            self.assertNotIn(part, self.sources)

        reasons = self.configure(self.nvcc("12.0"))
        log = Path(reasons["the CUDA code"].rpartition("See ")[2])
        self.assertIn("CMake Error", log.read_text())
        self.assertNotIn(".cu", self.sources)


class Installing(InFolder):
    def install(self, *packages, missing, offered, broken=(), status=0):
        """Returns what apt-get was asked, and keeps the script's stderr."""

        def if_last_is_in(names, command):
            loop = "#!/bin/sh\nfor last; do :; done\n"
            return (
                f'{loop}case " {" ".join(names)} " in *" $last "*) {command};; esac\n'
            )

        log = self.write("log", "")
        self.write("bin/sudo", '#!/bin/sh\nexec "$@"\n')
        self.write(
            "bin/dpkg-query", if_last_is_in(missing, "exit 1") + "echo installed"
        )
        self.write(
            "bin/apt-cache", if_last_is_in(["dpkg", *offered], 'echo "$last | 1"')
        )
        self.write(
            "bin/apt-get",
            if_last_is_in(broken, "exit 100") + f'echo "$1 $last" >>{log}',
        )
        self.said = self.call(
            ROOT / "scripts/install-packages", *packages, status=status
        )
        return log.read_text().splitlines()

    def test_takes_the_libfuzzer_that_the_distribution_has(self):
        names = "libclang-rt-19-dev", "libclang-rt-dev", "libclang-common-14-dev"
        for first, name in enumerate(names):
            asked = self.install(missing=names, offered=names[first:])
            self.assertEqual(asked, ["update -qq", f"install {name}"])
            self.assertEqual(self.said, "")

    def test_an_optional_package_that_is_not_offered_needs_no_root(self):
        self.assertEqual(self.install("a|b?", missing=["a", "b"], offered=[]), [])
        self.assertRegex(self.said, r"\Aa cannot be installed.*\n\Z")

    def test_only_a_needed_package_stops_it(self):
        state = {"missing": ["a", "b"], "offered": ["a", "b"], "broken": ["a"]}
        self.assertIn("install b", self.install("a?", "b?", **state))
        self.assertRegex(self.said, r"\Aa cannot be installed.*\n\Z")
        self.install("a", status=100, **state)


if __name__ == "__main__":
    unittest.main()
