"""corpus list, merge, accept and prune."""

import json
import os
import struct
import unittest

from harness import PLUGIN, REPLAY, RUN, CommandTest, negative

NPY_HEADER = b"{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }\n"
NPY = b"\x93NUMPY\1\0" + struct.pack("<H", len(NPY_HEADER)) + NPY_HEADER
NPY += struct.pack("<2f", -0.0, 1.5)


def finding(*values, kernel="loses_nan", fault="accuracy", notes=(), **keys):
    found = {"kernel": kernel, "property": fault, **dict(notes)}
    return negative(*values, found=found, **keys)


class CorpusTest(CommandTest):
    def corpus(self, status, *arguments, **variables):
        return self.call(status, "corpus", *arguments, **variables)

    def tree(self, name):
        """Returns the bytes of each file below a directory."""
        root = self.directory / name
        files = (path for path in root.rglob("*") if path.is_file())
        return {str(path.relative_to(root)): path.read_bytes() for path in files}


class List(CorpusTest):
    def setUp(self):
        super().setUp()
        self.write("c/a.json", finding("nan", 1, known="see\n\x1b[2J"))
        self.write("c/b.json", {**negative(1, dtype="i8"), "op": "abs"})
        self.write("c/report.json", {"kernels": []})
        self.write("c/.campaigns/k/worst.json", negative(1))

    def files(self, *arguments):
        listing = json.loads(self.corpus(0, "list", "--json", *arguments).stdout)
        return [case["file"] for case in listing["cases"]]

    def test_has_a_line_for_each_file_and_a_total(self):
        lines = self.corpus(0, "list", "--corpus", "c").stdout.splitlines()
        self.assertEqual(
            [" ".join(line.split()) for line in lines[1:]],
            [
                r"loses_nan negative f32 accuracy 2 c/a.json known: see\x0a\x1b[2J",
                "- abs i8 - 1 c/b.json",
                "2 case files: 1 known, 1 written by hand",
            ],
        )

    def test_filters_and_lists_each_file_once(self):
        self.assertEqual(self.files("c", "./c/a.json"), ["c/a.json", "c/b.json"])
        self.assertEqual(self.files("c", "--kernel", "loses*"), ["c/a.json"])
        self.assertEqual(self.files("c", "--op", "ab?"), ["c/b.json"])

    def test_a_bad_file_stops_no_other(self):
        self.write("c/0.json", b"{")
        (self.directory / "c/1.json").symlink_to("1.json")
        result = self.corpus(2, "list", "c", "missing")
        for cause in ("0.json: not valid JSON", "1.json: ", "missing: cannot read"):
            self.assertIn(cause, result.stderr)
        self.assertIn("2 case files", result.stdout)


class Merge(CorpusTest):
    def merge(self, *sources, status=0):
        """Also checks that sources stay as they are, and that once is enough."""
        before = [self.tree(source) for source in sources]
        result = self.corpus(status, "merge", *sources, "--corpus", "to")
        merged = self.tree("to")
        again = self.corpus(status, "merge", *sources, "--corpus", "to")
        self.assertIn("changed nothing", again.stdout)
        self.assertEqual(self.tree("to"), merged)
        self.assertEqual([self.tree(source) for source in sources], before)
        self.stderr = result.stderr
        return merged

    def test_keeps_one_case_once_however_it_is_written(self):
        found = {"kernel": "k"}
        listed = {"dtype": "f32", "shape": [2], "values": [0.1, 0.1]}
        filled = {"dtype": "f32", "shape": [2.0], "fill": 0.10000000149011612}
        for name, axis, tensor in ("a/x", 0, listed), ("b/y", -1, filled):
            case = {"format": 1, "op": "softmax", "attrs": {"axis": axis}}
            self.write(f"{name}.json", {**case, "inputs": [tensor], "found": found})
        self.assertEqual(self.merge("a", "b"), {"k/x.json": self.tree("a")["x.json"]})

    def test_keeps_what_differs_under_one_name(self):
        self.write("a/x.json", finding(0.0))
        self.write("b/x.json", finding(-0.0))
        self.write("c/x.json", finding(0.0, kernel="other"))
        self.write("d/by/hand.json", negative(0.0))
        self.assertCountEqual(
            self.merge("a", "b", "c", "d"),
            ["loses_nan/x.json", "loses_nan/x-2.json", "other/x.json", "by/hand.json"],
        )

    def test_gathers_marks_and_notes(self):
        self.write("to/x.json", finding(1, notes={"bug": 1}))
        self.write("a/x.json", finding(1, known="first", notes={"bug": 2}))
        self.write("b/x.json", finding(1, known="first one", notes={"by": ["me"]}))
        self.assertEqual(list(self.merge("a", "b")), ["x.json"])
        notes = {"bug": 1, "bug#2": 2, "by": ["me"]}
        expected = finding(1, known="first | first one", notes=notes)
        self.assertEqual(self.read("to/x.json"), json.loads(json.dumps(expected)))
        merged = self.tree("to")
        self.corpus(0, "merge", "to", "--corpus", "a")
        self.assertEqual(self.merge("a"), merged)

    def test_a_mark_does_not_come_to_excuse_another_property(self):
        self.write("to/x.json", finding("nan"))
        self.write("a/x.json", finding("nan", fault="crash", known="it aborts"))
        self.merge("a")
        self.assertEqual(self.read("to/loses_nan/x.json")["known"], "it aborts")
        self.call(1, *REPLAY, "to/x.json")

    def test_values_of_npy_files_come_along(self):
        self.write("a/x.npy", NPY)
        case = {**finding(notes={"bug": 7}), "inputs": [{"npy": "x.npy"}]}
        self.write("a/x.json", case)
        self.assertEqual(list(self.merge("a")), ["loses_nan/x.json"])
        self.assertIn("[0.0,-1.5]", self.call(0, "eval", "to/loses_nan/x.json").stdout)
        self.assertEqual(self.read("to/loses_nan/x.json")["found"]["bug"], 7)

    def test_copies_the_inputs_of_campaigns(self):
        for name in ".gitignore", "k/f32-1.inputs", "k/f32-2.inputs", "k/lock":
            self.write(f"a/.campaigns/{name}", b"\0theirs")
        self.write("to/.campaigns/k/f32-2.inputs", b"ours")
        self.assertEqual(
            self.merge("a"),
            {
                ".campaigns/.gitignore": b"\0theirs",
                ".campaigns/k/f32-1.inputs": b"\0theirs",
                ".campaigns/k/f32-2.inputs": b"ours",
            },
        )

    def test_a_dry_run_writes_nothing(self):
        self.write("a/x.json", finding(1))
        self.write("a/.campaigns/k/f32-1.inputs", b"")
        result = self.corpus(0, "merge", "a", "--corpus", "to", "--dry-run")
        self.assertIn("would copy to/loses_nan/x.json", result.stdout)
        self.assertFalse((self.directory / "to").exists())

    def test_a_bad_file_stops_no_other(self):
        self.write("a/bad.json", {**negative(1), "op": "negatve"})
        self.write("a/own.json", {**finding(1), "op": "defined_elsewhere"})
        self.assertEqual(list(self.merge("a", status=2)), ["loses_nan/own.json"])
        self.assertIn("bad.json: unknown op 'negatve'", self.stderr)

    def test_writes_only_inside_the_corpus(self):
        self.write("a/up.json", finding(1, kernel="../up"))
        self.write("a/linked.json", finding(1, kernel="linked"))
        self.write("a/x.json", finding(1, known="why"))
        self.write("out/x.json", finding(1))
        before = self.tree("")
        (self.directory / "to").mkdir()
        (self.directory / "to/linked").symlink_to("../out")
        (self.directory / "to/x.json").symlink_to("../out/x.json")
        self.merge("a", status=2)
        self.assertIn("to/linked, which is a link", self.stderr)
        after = {k: v for k, v in self.tree("").items() if not k.startswith("to/")}
        self.assertEqual(after, before)
        self.assertEqual(self.read("to/loses_nan/x.json")["known"], "why")

    def test_a_file_that_is_named_gets_a_name_that_runs_read(self):
        self.corpus(0, "merge", self.write(".case", negative(1)), "--corpus", "to")
        self.assertEqual(list(self.tree("to")), ["_case.json"])

    def test_refuses_a_source_inside_the_corpus(self):
        self.write("to/shard/x.json", finding(1))
        result = self.corpus(2, "merge", "to/shard/", "--corpus", "to")
        self.assertIn("lies inside the corpus", result.stderr)


class Accept(CorpusTest):
    def test_a_run_then_passes(self):
        run = (*RUN, "--kernel", "loses_nan", "--corpus", "c")
        self.call(1, *run)
        self.corpus(0, "accept", "c", "--reason", 'a "NaN"\n')
        known = self.kernels(0, *run)["loses_nan"]["known"]
        self.assertEqual(known[0]["reason"], 'a "NaN"\n')

    def test_changes_no_other_byte_nor_the_mode(self):
        start = (
            b'\xef\xbb\xbf{\r\n\t"format": 1, "op": "add", "inputs": [{"npy": "x.npy"},'
            b'{"dtype": "f32", "shape": [2], "values": [-0, 1.10e0]}],\r\n\t"found": '
            b'{"known": "},\\"\\\\", "id": 123456789012345678901234567890}'
        )
        self.write("c/x.npy", NPY)
        path = self.directory / self.write("c/x.json", start + b"\r\n}\r\n")
        path.chmod(0o440)
        (self.directory / "c/link.json").symlink_to("x.json")
        for name, reason in ("c/x.json", b"first"), ("c/link.json", b"second"):
            result = self.corpus(0, "accept", name, "--reason", reason)
            self.assertEqual(
                path.read_bytes(), start + b',\r\n\t"known": "%s"\r\n}\r\n' % reason
            )
        self.assertIn("its reason was: first", result.stdout)
        self.assertEqual(path.stat().st_mode & 0o777, 0o440)

    def test_a_directory_overwrites_no_reason_and_marks_only_findings(self):
        self.write("c/old.json", finding(1, known="old"))
        self.write("c/hand.json", negative(1))
        self.write("c/new.json", finding(2))
        self.corpus(0, "accept", "c", "--reason", "new")
        marks = [self.read(f"c/{n}.json").get("known") for n in ("old", "hand", "new")]
        self.assertEqual(marks, ["old", None, "new"])

    def test_changes_nothing_unless_all_is_well(self):
        self.write("c/a.json", finding(1))
        before = self.tree("c")
        self.assertIn("is empty", self.corpus(2, "accept", "c", "--reason", " ").stderr)
        result = self.corpus(2, "accept", "c", self.write("z", b"[]"), "--reason", "x")
        self.assertIn("z: expected an object", result.stderr)
        self.assertEqual(self.tree("c"), before)


class Prune(CorpusTest):
    def removed(self, files, *flags, status=0, **variables):
        """Returns the names that go, which a dry run must have foretold."""
        for name, content in files.items():
            self.write(f"c/{name}.json", content)
        before = self.tree("c")
        prune = ("prune", "--corpus", "c", *flags)
        dry = self.corpus(status, *prune, "--dry-run", **variables)
        self.assertEqual(self.tree("c"), before)
        self.result = self.corpus(status, *prune, **variables)
        foretold = dry.stdout.replace("would remove", "removed")
        self.assertEqual(foretold.replace("would keep", "kept"), self.result.stdout)
        after = self.tree("c")
        self.assertLessEqual(after.items(), before.items())
        return sorted(name.removesuffix(".json") for name in before.keys() - after)

    def test_duplicates_go_unless_they_say_more(self):
        files = {
            "a": finding(1),
            "b": finding(1.0, known="why"),
            "c": finding(1, known="why"),
            "d": finding(1, known="or"),
            "e": finding(2),
            "f": finding(2, notes={"bug": 7}),
            "hand": negative(1),
            "hand2": negative(1),
            "other": finding(1, kernel="other"),
            "bad": b"{",
        }
        self.assertEqual(self.removed(files, status=2), ["a", "c", "e"])
        self.assertIn("removed c/a.json: the same case as c/b.json", self.result.stdout)

    def test_only_old_drafts_go(self):
        old = ["k/.tensorcheck-1.tmp", "k/.mine.tmp", ".git/.tensorcheck-1.tmp"]
        for name in *old, ".campaigns/k/f32-1.inputs":
            os.utime(self.directory / self.write(f"c/{name}", b""), (0, 0))
        self.write("c/k/.tensorcheck-2.tmp", b"")
        self.assertEqual(self.removed({}), old[:1])

    def test_keeps_the_smallest_of_each_fault(self):
        files = {
            "nan3": finding("nan", 0, 0, kernel="named"),
            "nan_2": finding("nan", 0, kernel="named"),
            "known": finding("nan", 0, 0, 0, kernel="named", known="why"),
            "inf": finding("inf", 0, 0, kernel="named"),
            "f64": finding("nan", 0, 0, kernel="named", dtype="f64"),
            "was_a_crash": finding(0, "nan", 0, kernel="named", fault="crash"),
            "hand": negative("nan", 0, 0, 0, 0),
        }
        self.assertEqual(self.removed(files), [])
        backend = os.environ["NAMED_PLUGIN"]
        self.assertEqual(self.removed({}, "--backend", backend), ["nan3"])
        self.assertIn("the same fault as c/nan_2.json", self.result.stdout)

    def test_a_mark_stays_if_it_excuses_what_the_keeper_does_not(self):
        flags = ("--backend", os.environ["NAMED_PLUGIN"])
        for mark, removed in ({"known": "why"}, []), ({}, ["huge"]):
            values = {"huge": 1.375 * 2**100, "plain": 1.375}
            files = {k: finding(x, kernel="named", **mark) for k, x in values.items()}
            self.assertEqual(self.removed(files, *flags), removed)

    def test_invalid_cases_of_one_rule_show_one_fault(self):
        def take(size, rule):
            x = {"dtype": "f32", "shape": [size], "fill": 0}
            indices = {"dtype": "i64", "shape": [1], "fill": 0}
            case = finding(kernel="careless", fault="validation", invalid=rule)
            return {**case, "op": "take", "attrs": {"axis": 1}, "inputs": [x, indices]}

        files = {"a": take(3, "axis: 3"), "b": take(1, "axis: 1"), "c": take(2, "or")}
        backend = os.environ["VALIDATING_PLUGIN"]
        self.assertEqual(self.removed(files, "--backend", backend), ["a"])

    def test_mended_findings_go_only_when_asked(self):
        files = {
            "mended": finding(1),
            "known": finding(2, known="why"),
            "fails": finding("nan"),
            "outside": finding(1, dtype="f64"),
            "hand": negative(1),
            "absent": finding(1, kernel="absent"),
            "declined": {**finding(1, kernel="declines"), "op": "abs"},
            "unchosen": finding(1, kernel="aborts"),
        }
        self.assertEqual(self.removed(files, "--backend", PLUGIN), [])
        self.assertIn("absent are left alone", self.result.stderr)
        flags = ("--backend", PLUGIN, "--mended")
        self.assertEqual(self.removed({}, *flags, "--kernel", "loses*"), ["mended"])
        self.assertEqual(self.removed({}, *flags), ["unchosen"])
        self.assertIn("needs a --backend", self.corpus(2, "prune", "--mended").stderr)

    def test_a_kernel_that_cannot_run_stops_no_other(self):
        files = {"a": finding(1, kernel="right"), "b": finding(1)}
        flags = ("--backend", PLUGIN, "--mended")
        self.assertEqual(
            self.removed(files, *flags, status=2, TEST_CONTRACT="{"), ["b"]
        )

    def test_follows_no_link_and_breaks_none(self):
        self.write("out/x.json", finding(1))
        self.write("out/y.json", finding(1))
        self.write("c/real.json", finding(1))
        self.write("c/target.json", finding(1))
        links = {"dir": "../out", "a.json": "../out/x.json", "b.json": "target.json"}
        for name, target in links.items():
            (self.directory / "c" / name).symlink_to(target)
        self.assertEqual(self.removed({}), ["real"])
        self.assertEqual(len(self.tree("out")), 2)


if __name__ == "__main__":
    unittest.main()
