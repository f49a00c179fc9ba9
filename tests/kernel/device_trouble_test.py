"""What becomes of a run when the machine, and not a kernel, is at fault."""

import os
import unittest

from harness import CommandTest, negative

MIXED = ("run", "--backend", os.environ["MIXED_KERNELS"], "--cases", "5")
TROUBLED = ("--backend", os.environ["TROUBLED_KERNELS"])
WRONG = ("--backend", os.environ["DEVICE_KERNELS"], "--seed", "1")
HAS_LIBFUZZER = os.environ["HAS_LIBFUZZER"] == "1"
NO_IMAGE = "no kernel image is available for execution on the device"


class TroubleTest(CommandTest):
    def assert_one_error(self, words, *arguments, **variables):
        result = self.call(2, *arguments, **variables)
        self.assertEqual(result.stderr.count("error: "), 1, result.stderr)
        self.assertIn(words, result.stderr)
        self.assertNotIn("warning", result.stderr)
        self.assertNotIn("INCONCLUSIVE", result.stdout)
        self.assertEqual(list(self.directory.glob("tensorcheck-corpus/*/*.json")), [])
        return result


class SkipTest(TroubleTest):
    def test_no_driver_or_no_gpu_skips_unless_one_is_named(self):
        self.write("empty/libcuda.so.1", b"")
        machines = [
            ("no CUDA device", {"STAND_IN_FAILS": "cuInit 100"}),
            ("no CUDA driver", {"STAND_IN_FAILS": "cuInit 34"}),
        ]
        if not os.path.exists("/dev/nvidiactl"):
            empty = {"LD_LIBRARY_PATH": str(self.directory / "empty")}
            machines.append(("no CUDA driver", empty))
        for words, machine in machines:
            with self.subTest(machine):
                warnings = self.call(0, *MIXED, **machine).stderr
                self.assertIn(f"skipped: there is {words}", warnings)
                self.assert_one_error(words, *MIXED, "--kernel", "on_device", **machine)
                self.assert_one_error(words, *MIXED, "--device", "0", **machine)
                self.assert_one_error(words, *MIXED, TENSORCHECK_DEVICE="0", **machine)

    def test_any_other_trouble_at_the_start_is_an_error(self):
        for planted, words in [
            ("cuInit 2", "start the CUDA driver"),
            ("cuInit 803", "CUDA error 803"),
            ("cuDevicePrimaryCtxRetain 2", "CUDA_ERROR_OUT_OF_MEMORY"),
            ("cuDevicePrimaryCtxRetain 46", "CUDA_ERROR_DEVICE_UNAVAILABLE"),
            ("cuMemAlloc_v2 2", "CUDA_ERROR_OUT_OF_MEMORY"),
        ]:
            with self.subTest(planted):
                self.assert_one_error(words, *MIXED, STAND_IN_FAILS=planted)
        self.write("damaged/libcuda.so.1", b"not a library " * 100)
        damaged = str(self.directory / "damaged")
        self.assert_one_error("cannot load the CUDA", *MIXED, LD_LIBRARY_PATH=damaged)

    def test_bad_variables_are_refused(self):
        self.assert_one_error("'gpu0'", *MIXED, TENSORCHECK_DEVICE="gpu0")
        self.assert_one_error("'maybe'", *MIXED, TENSORCHECK_UNGUARDED="maybe")


class LaterTroubleTest(TroubleTest):
    def test_the_drivers_own_failures_are_one_error(self):
        run = ("run", *TROUBLED, "--kernel", "caches.*", "--cases", "50")
        for planted, words in [
            ("cuMemcpyHtoD_v2 999 9", "cannot copy to the device: CUDA error 999"),
            ("cuMemAlloc_v2 2 2", "too little memory"),
            ("cuCtxSynchronize 999 8", "cannot wait for copies"),
            ("cuCtxSynchronize 214 9", "ECC_UNCORRECTABLE"),
        ]:
            with self.subTest(planted):
                self.assert_one_error(words, *run, STAND_IN_FAILS=planted)

    def test_what_only_a_kernels_runtime_knows_is_one_error(self):
        for kernels in ("throws.*", "aborts.*"):
            run = ("run", *TROUBLED, "--kernel", kernels, "--cases", "5")
            for jobs, words in [
                ("1", NO_IMAGE),
                ("3", "CUDA driver version is insufficient for CUDA runtime version"),
                ("3", "cudaErrorUnsupportedPtxVersion"),
                ("1", "CUDA out of memory"),
            ]:
                with self.subTest((kernels, words)):
                    self.assert_one_error(words, *run, "--jobs", jobs, WORDS=words)

    def test_a_kernels_own_mistake_is_still_a_finding(self):
        for kernel in ("throws.1", "aborts.1"):
            run = ("run", *TROUBLED, "--kernel", kernel, "--cases", "5")
            self.call(1, *run, WORDS="invalid configuration argument")

    def test_kernels_on_the_cpu_are_still_checked(self):
        run = ("run", *TROUBLED, "--kernel", "throws.*", "--kernel", "on_cpu")
        self.assert_one_error(
            NO_IMAGE, *run, "--cases", "5", "--json", "r.json", WORDS=NO_IMAGE
        )
        statuses = [one["status"] for one in self.read("r.json")["kernels"]]
        self.assertEqual(statuses, ["inconclusive"] * 3 + ["passed"])

    def test_replay_and_campaigns_too(self):
        throws = (*TROUBLED, "--kernel", "throws.*")
        case = self.write("case.json", negative(1))
        self.assert_one_error(NO_IMAGE, "replay", *throws, case, WORDS=NO_IMAGE)
        aborts = ("replay", *TROUBLED, "--kernel", "aborts.1", case)
        result = self.assert_one_error(NO_IMAGE, *aborts, WORDS=NO_IMAGE + "\n")
        self.assertTrue(result.stderr.startswith(NO_IMAGE))
        if HAS_LIBFUZZER:
            fuzz = ("fuzz", *throws, "--time", "200")
            self.assert_one_error(NO_IMAGE, *fuzz, WORDS=NO_IMAGE)

    @unittest.skipUnless(os.environ["HAS_CUDA"] == "1", "there is no CUDA toolkit")
    def test_the_real_runtime_finds_the_stand_in_too_old(self):
        run = ("run", "--backend", "cuda", "--kernel", "cuda.*", "--cases", "5")
        self.assert_one_error("the device 'cuda' cannot be used", *run)


class SharingTest(TroubleTest):
    def card(self, gigabytes, **variables):
        (self.directory / "card").mkdir()
        return {
            "STAND_IN_CARD": str(self.directory / "card"),
            "STAND_IN_BYTES": str(int(gigabytes * 1e9)),
            **variables,
        }

    def most_at_once(self):
        """It leaves out the two that try the card."""
        return max(map(int, (self.directory / "card/crowds").read_text().split()[2:]))

    def test_a_card_that_admits_one_process(self):
        card = self.card(80, STAND_IN_EXCLUSIVE="1")
        wrong = (*WRONG, "--kernel", "wrong.writes_past_*", "--jobs", "4")
        commands = [("run", *wrong, "--cases", "120")]
        if HAS_LIBFUZZER:
            commands.append(("fuzz", *wrong, "--time", "6", "--corpus", "fuzzed"))
        for command in commands:
            result = self.call(1, *command, **card)
            self.assertIn("it wrote outside", result.stdout)
            self.assertNotIn("error", result.stderr)

    def test_a_small_card_gets_fewer_workers(self):
        wrong = (*WRONG, "--kernel", "wrong.writes_past_*", "--kernel", "wrong.races")
        self.call(1, "run", *wrong, "--cases", "120", "--jobs", "8", **self.card(4.5))
        self.assertLessEqual(self.most_at_once(), 2)

    def test_a_frameworks_cache_does_not_starve_other_workers(self):
        # Each keeps 4 GB of the 7 once it has run a large case.
        elements = 1 << 24
        large = {"dtype": "f32", "shape": [elements], "repeat": [1, 2, 3]}
        files = [
            self.write(f"{name}.json", {**negative(1), "format": 3, "inputs": [tensor]})
            for name, tensor in [("a", large), ("b", negative(1)["inputs"][0])]
        ]
        replay = ("replay", *TROUBLED, "--kernel", "caches.*", "--jobs", "3", *files)
        self.call(0, *replay, "--json", "r.json", **self.card(7))
        self.assertEqual(
            [one["cases"] for one in self.read("r.json")["kernels"]], [2] * 3
        )


if __name__ == "__main__":
    unittest.main()
