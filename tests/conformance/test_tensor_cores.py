"""Matrix products as tensor cores compute them, by MMA-Sim's bit-exact models.

scripts/conformance runs this. Each is right, so a finding here is a fault of the
bounds.
"""

import tensorcheck
import torch
from mmasim.amd import MFMA
from mmasim.nv_ptx import MMA, WGMMA, TCGen05MMA

TF32 = {"multiply": "tf32"}
# On `cuda` this is the default.
FP8_SUMS = {"accumulate": "e8m13"}

# fmt: off
CORES = {
    "volta_f16": (MMA("Volta", "m8n8k4.f32.f16.f16.f32"), "f16", {}),
    "turing_f16": (MMA("Turing", "m16n8k8.f32.f16.f16.f32"), "f16", {}),
    "ampere_f16": (MMA("Ampere", "m16n8k16.f32.f16.f16.f32"), "f16", {}),
    "ampere_bf16": (MMA("Ampere", "m16n8k16.f32.bf16.bf16.f32"), "bf16", {}),
    "ampere_tf32": (MMA("Ampere", "m16n8k8.f32.tf32.tf32.f32"), "f32", TF32),
    "ada_e4m3": (MMA("Ada Lovelace", "m16n8k32.f32.e4m3.e4m3.f32"), "f8e4m3fn", FP8_SUMS),
    "hopper_f16": (WGMMA("Hopper", "m64n8k16.f32.f16.f16"), "f16", {}),
    "hopper_bf16": (WGMMA("Hopper", "m64n8k16.f32.bf16.bf16"), "bf16", {}),
    "hopper_tf32": (WGMMA("Hopper", "m64n8k8.f32.tf32.tf32"), "f32", TF32),
    "hopper_e4m3": (WGMMA("Hopper", "m64n8k32.f32.e4m3.e4m3"), "f8e4m3fn", FP8_SUMS),
    "hopper_e5m2": (WGMMA("Hopper", "m64n8k32.f32.e5m2.e5m2"), "f8e5m2", FP8_SUMS),
    "blackwell_e4m3": (TCGen05MMA("Blackwell", "m64n8k32.kind::f8f6f4.f32.e4m3.e4m3"), "f8e4m3fn", {}),
    "cdna2_f16": (MFMA("CDNA2", "f32_16x16x16f16"), "f16", {"subnormals": "flush"}),
    "cdna3_bf16": (MFMA("CDNA3", "f32_16x16x16_bf16"), "bf16", {}),
}
# fmt: on


def matmul_on(core, dtype, name, **contract):
    @tensorcheck.kernel(
        "matmul",
        framework="torch",
        name=f"tensor_cores.{name}",
        dtypes=[dtype],
        rank=(2, 2),
        attrs={"transpose_a": [False], "transpose_b": [True]},
        dims={"m": {"max": 16}, "n": {"max": 16}, "k": {"max": 256}},
        tensors={"out0": {"dtype": "f32"}},
        empty=False,
        **contract,
    )
    def matmul(a, b):
        def padded(x):
            zeros = torch.zeros(len(x), -x.shape[1] % core.k)
            return torch.cat([x.float(), zeros], 1).to(x.dtype)

        return core(padded(a), padded(b).T, torch.zeros(len(a), len(b)))

    return matmul


for key, (unit, inputs, promises) in CORES.items():
    globals()[f"test_{key}"] = matmul_on(unit, inputs, key, **promises)


def test_narrow_sums_must_be_declared(tmp_path):
    core, dtype, _ = CORES["hopper_e4m3"]
    report = matmul_on(core, dtype, "undeclared")(seed=1, corpus=tmp_path)
    assert "passes if it accumulates in e8m13" in str(report)
