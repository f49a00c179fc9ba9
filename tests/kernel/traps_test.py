"""Accesses outside a tensor that leave no trace in any result."""

import unittest

from one_kernel import OneKernelTest, contract

UNALIGNED = contract(layouts=["unaligned"])


class TrapsTest(OneKernelTest):
    def assert_found(self, place, elements, **kernel):
        found = self.finding(**kernel)
        self.assertEqual((found["property"], found["elements"]), ("memory", elements))
        self.assertIn(f"it read or wrote outside {place}", found["message"])
        self.replay(1, **kernel)

    def test_a_read_past_an_aligned_input(self):
        self.assert_found("x, at offset 64", 64, KERNEL="reads_past")

    def test_a_read_past_an_unaligned_input(self):
        self.assert_found("x, at offset 1", 1, KERNEL="reads_past", CONTRACT=UNALIGNED)

    def test_a_read_before_an_input(self):
        self.assert_found("x, at offset -1", 1, KERNEL="reads_before")

    def test_a_write_of_what_was_there(self):
        self.assert_found("y, at offset 64", 64, KERNEL="writes_back")

    def test_a_read_past_a_workspace(self):
        self.assert_found(
            "its workspace, at offset 512", 0, KERNEL="reads_past_workspace"
        )

    def test_whole_vectors_are_safe_only_if_they_are_aligned(self):
        self.check(0, KERNEL="reads_whole_vectors")
        self.assert_found("x", 1, KERNEL="reads_whole_vectors", CONTRACT=UNALIGNED)

    def test_overread_allows_just_that_many_bytes(self):
        lenient = contract(layouts=["unaligned"], overread=16)
        self.check(0, KERNEL="reads_past", BY="4", CONTRACT=lenient)
        self.assert_found(
            "x, at offset 5", 1, KERNEL="reads_past", BY="5", CONTRACT=lenient
        )

    def test_overread_is_not_for_outputs_or_for_the_start(self):
        for kernel in ("writes_back", "reads_before"):
            self.finding(KERNEL=kernel, NAME=kernel, CONTRACT=contract(overread=16))


if __name__ == "__main__":
    unittest.main()
