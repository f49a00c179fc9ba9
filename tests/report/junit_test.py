"""--junit, read by Python's XML parser."""

import os
import subprocess
import unittest

from harness import PROGRAM, REPLAY, RUN, CommandTest, negative

NAMED = ("run", "--backend", os.environ["NAMED_PLUGIN"], "--seed", "1")


class JUnit(CommandTest):
    def cases(self, status, *arguments, **variables):
        """Returns the testcases by name, having checked the totals."""
        self.result = subprocess.run(
            [PROGRAM, *arguments, "--junit", "r.xml"],
            cwd=self.directory,
            env={**os.environ, **variables},
            capture_output=True,
            errors="replace",
            check=False,
        )
        self.assertEqual(self.result.returncode, status, self.result.stderr)
        self.root = self.read_junit("r.xml")
        cases = self.root.findall("testsuite/testcase")
        tags = {"failures": "failure", "errors": "error"}
        skipped = self.root.findall("testsuite/testcase/skipped")
        self.assertEqual(int(self.root[0].get("skipped")), len(skipped))
        for totals in self.root, *self.root:
            self.assertEqual(int(totals.get("tests")), len(cases))
            for key, tag in tags.items():
                count = sum(len(case.findall(tag)) for case in cases)
                self.assertEqual(int(totals.get(key)), count, key)
            seconds = sum(float(case.get("time")) for case in cases)
            self.assertAlmostEqual(float(totals.get("time")), seconds, delta=0.01)
        return {case.get("name"): case for case in cases}

    def test_has_each_kernels_outcome(self):
        cases = self.cases(2, *RUN, "--json", "r.json")
        self.assertEqual(
            {name: case[0].tag for name, case in cases.items()},
            {
                "right": "system-out",
                "aborts": "failure",
                "loses_nan": "failure",
                "declines": "error",
                "novel": "error",
            },
        )
        failure = cases["loses_nan"][0]
        self.assertEqual(failure.get("type"), "accuracy")
        self.assertIn("exact result is", failure.get("message"))
        self.assertIn("  replay:  ", failure.text)
        self.assertIn(failure.text, self.result.stdout)
        self.assertIn("no_such_op", cases["novel"][0].get("message"))
        self.assertEqual(self.root.find(".//property").get("value"), "1")
        for kernel in self.read("r.json")["kernels"]:
            seconds = float(cases[kernel["name"]].get("time"))
            self.assertAlmostEqual(seconds, kernel["seconds"], delta=0.001)

    def test_known_faults_pass_and_bad_files_are_errors(self):
        known = negative("nan", found={"kernel": "loses_nan"}, known="<b>]]>\0\uffff")
        self.write("c/known.json", known)
        self.write("c/<bad>.json", b"{")
        cases = self.cases(2, *REPLAY, "c")
        self.assertEqual([child.tag for child in cases["loses_nan"]], ["system-out"])
        self.assertIn(r"<b>]]>\x00\xef\xbf\xbf", cases["loses_nan"][0].text)
        self.assertIn("<bad>.json: not valid", cases["(the run)"].find("error").text)

    def test_all_the_faults_and_errors_of_a_kernel_share_one_failure(self):
        self.write("c/named", b"in the way of its folder")
        case = self.cases(2, *NAMED, "--corpus", "c")["named"]
        self.assertEqual(case[0].text.count("FAILED named"), 2)
        self.assertIn("cannot create c/named", case[0].text)

    def test_any_name_stays_text_and_inside_the_corpus(self):
        kept = '../../<a b="\'&amp;">]]>\t\né€\U0010ffff'
        shown = {
            b"\x01\r\x1b\x7f\xc2\x9b": r"\x01\x0d\x1b\x7f\xc2\x9b",
            b"\xef\xbf\xbe\xed\xa0\x80": r"\xef\xbf\xbe\xed\xa0\x80",
            b"\xc0\xaf\xe0\x80\xaf": r"\xc0\xaf\xe0\x80\xaf",
            b"\xf4\x90\x80\x80\xff\x80\xe2(": r"\xf4\x90\x80\x80\xff\x80\xe2(",
            b"[[ATTACHMENT|x]]\xe2\x82": r"[[ATTACHMENT\x7cx]]\xe2\x82",
        }
        name = os.fsdecode(kept.encode() + b"".join(shown))
        cases = self.cases(1, *NAMED, "--corpus", "a/b/c", KERNEL_NAME=name)
        self.assertEqual(list(cases), [kept + "".join(shown.values())])
        saved = list(self.directory.rglob("*.json"))
        self.assertEqual({path.parents[1].name for path in saved}, {"c"})


if __name__ == "__main__":
    unittest.main()
