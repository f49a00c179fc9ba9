"""Holds every op, and every op to come, to the audit."""

import json
import unittest

from harness import IN_DEPTH, CommandTest

DTYPES = [] if IN_DEPTH else ["f32", "bf16"]
# fmt: off
MAIN_OPS = [
    "matmul", "softmax", "rms_norm", "attention", "cross_entropy", "sum", "mean",
    "conv", "logsumexp", "log_softmax", "layer_norm", "batch_norm", "group_norm",
    "rotary_embedding", "swiglu", "geglu", "exp", "gelu",
]
# fmt: on


class AuditTest(CommandTest):
    def test_every_check_is_sensitive(self):
        dtypes = [f"--dtype={dtype}" for dtype in DTYPES]
        self.call(0, "audit", "--json", "audit.json", "--large-cases=0", *dtypes)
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

    def test_large_cases_meet_the_targets(self):
        ops = MAIN_OPS if IN_DEPTH else MAIN_OPS[:5]
        flags = [f"--op={op}{order}" for op in ops for order in ("", ".vjp")]
        flags += [f"--dtype={dtype}" for dtype in DTYPES or ("f32", "f16", "bf16")]
        self.call(0, "audit", "--json", "audit.json", *flags)
        for audit in self.read("audit.json")["audits"]:
            with self.subTest(op=audit["op"], dtype=audit["dtype"]):
                self.assertFalse(audit["falls_short"])
                self.assertLessEqual(audit["least_error_when_large"], audit["target"])

    def test_loose_contract_exits_1(self):
        contract = '{"dtypes": ["f32"], "ulps": 1000}'
        text = self.call(1, "audit", "--op", "exp", "--contract", contract).stdout
        self.assertRegex(text, r"FAILED +exp .* f32 6e-05\n")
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
