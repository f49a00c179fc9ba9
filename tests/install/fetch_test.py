"""FetchContent, from a git repository of the files as they are now."""

import unittest

from users_project import ROOT, ProjectTest


class Fetch(ProjectTest):
    def test_it_builds_only_what_the_project_links(self):
        self.call("git", "init", "--bare", "--initial-branch=main", "origin.git")
        git = ("git", "--git-dir=origin.git", f"--work-tree={ROOT}")
        self.call(*git, "add", "--all", ROOT)
        self.call(
            *git,
            "-c",
            "user.name=test",
            "-c",
            "user.email=",
            "-c",
            "commit.gpgsign=false",
            "commit",
            "-qm.",
        )
        # A build type with no flags, which is the quickest to compile.
        self.build_and_run(
            f"-DTENSORCHECK_URL=file://{self.directory}/origin.git",
            "-DCMAKE_BUILD_TYPE=Plain",
            f"-DCMAKE_CXX_COMPILER_LAUNCHER={ROOT}/tests/install/reuse-objects",
        )
        ours = self.directory / "build/_deps/tensorcheck-build"
        self.assertEqual(
            {path.name for path in ours.iterdir() if any(path.glob("*"))},
            {"CMakeFiles", "Unity"},
        )
        self.assertFalse((ours / "tensorcheck").exists())


if __name__ == "__main__":
    unittest.main()
