"""Holds every op, and every op to come, to the audit."""

import json
import unittest

from harness import IN_DEPTH, CommandTest

DTYPES = [] if IN_DEPTH else ["f32", "bf16"]


class AuditTest(CommandTest):
    def test_every_check_is_sensitive(self):
        self.call(0, "audit", "--json", "audit.json", *(f"--dtype={d}" for d in DTYPES))
        audits = self.read("audit.json")["audits"]
        ops = json.loads(self.call(0, "ops", "--json").stdout)
        self.assertEqual(
            {(audit["op"], audit["dtype"]) for audit in audits},
            {
                (op["name"], dtype)
                for op in ops
                for dtype in op["dtypes"]
                if not DTYPES or dtype in DTYPES
            },
        )
        for audit in audits:
            with self.subTest(op=audit["op"], dtype=audit["dtype"]):
                self.assertLessEqual(10 * audit["unjudged"], audit["elements"])
                if audit["one_step"] and audit["dtype"] == "f32":
                    self.assertLessEqual(audit["least_error"] or 0, 1e-5)

    def test_loose_contract_exits_1(self):
        contract = '{"dtypes": ["f32"], "ulps": 1000}'
        text = self.call(1, "audit", "--op", "exp", "--contract", contract).stdout
        self.assertRegex(text, r"FAILED +exp .* f32 0.0001\n")
        self.assertIn("f32: it passes a wrong y: scaled", text)

    def test_bad_requests_exit_2(self):
        for arguments, reason in [
            (("--op", "sofmax"), "the nearest is 'softmax'"),
            (("--op", "erf", "--dtype", "c64"), "no selected op takes it"),
            (("--op", "erf", "--contract", '{"dtypes": ["c64"]}'), "x cannot be c64"),
        ]:
            self.assertIn(reason, self.call(2, "audit", *arguments).stderr)


if __name__ == "__main__":
    unittest.main()
