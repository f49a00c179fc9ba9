"""Dtypes, numbers and short forms, as people type them.

frameworks_test.py has the dtypes of PyTorch, Triton, JAX and TensorFlow.
"""

import ml_dtypes
import numpy as np
import pytest
import tensorcheck
from tensorcheck._spellings import dtype_name

QUICK = {"seed": 1, "cases": 30}


def check(op, function, **contract):
    contract = {"dtypes": "f32", "max_elements": 64, **contract}
    return tensorcheck.kernel(op, **contract)(function)(**QUICK)


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("f16", ["half", "fp16", "FP16", "float16", "tl.float16", np.half]),
        ("bf16", ["bfloat16", "torch.bfloat16", ml_dtypes.bfloat16]),
        ("f32", ["float32", "torch.float", np.float32, np.dtype("f4")]),
        ("f64", ["double", np.float64]),
        ("i8", ["i8", "int8", np.byte]),
        ("i64", ["long", np.int64, np.longlong]),
        ("bool", [bool, np.bool_]),
        ("f8e4m3fn", ["fp8e4nv", np.dtype(ml_dtypes.float8_e4m3fn)]),
        ("f4e2m1", [ml_dtypes.float4_e2m1fn]),
        ("e4m3", ["e4m3"]),
    ],
)
def test_a_dtype_has_many_names(name, spellings):
    assert {dtype_name(one, "") for one in spellings} == {name}


def test_they_hold_wherever_a_contract_names_a_dtype():
    def widen(x, *, to):
        assert (x.dtype, to) == (ml_dtypes.bfloat16, "f32")
        return x.astype("f4")

    for to in (np.float32, "float32"):
        assert check("cast", widen, dtypes=ml_dtypes.bfloat16, attrs={"to": [to]})
    assert check(
        "matmul",
        lambda a, b: a.astype("f4") @ b.astype("f4"),
        dtypes=("half", np.float16),
        tensors={"out0": {"dtype": np.float32}},
        attrs={"transpose_a": [False], "transpose_b": [False]},
        accumulate=np.dtype("f4"),
        multiply="float16",
        values="ordinary",
    )


def test_they_hold_in_an_op():
    @tensorcheck.op(
        inputs={"x": "m n", "scale": tensorcheck.Frozen("n", np.float16)},
        outputs={"y": tensorcheck.Output("m", "float64")},
        attrs={"gain": np.float32(0.5)},
    )
    def scaled(x, scale, *, gain):
        wide = tensorcheck.apply("cast", scale, to=np.float32)
        total = (x.rounded_to(ml_dtypes.bfloat16) * wide * gain).sum(np.int64(1))
        return total.to(np.float64)

    def kernel(x, scale, gain):
        assert (scale.dtype, gain) == (np.float16, 0.5)
        return (x * scale * gain).sum(1).astype("f8")

    assert check(scaled, kernel, values="ordinary")


def test_numpys_integers_are_integers():
    @tensorcheck.kernel(
        "flip",
        dtypes=np.int32,
        rank=np.array([2, 2]),
        dims={np.int64(0): {"in": np.arange(2, 4)}},
        attrs={"axes": [[np.int64(0)]]},
        max_elements=np.int64(64),
        cases=np.int32(7),
        grad=np.int64(0),
    )
    def flip(x):
        assert x.ndim == 2 and len(x) in (2, 3)
        return x[::-1]

    report = flip(seed=np.uint64(5), jobs=np.int8(1))
    assert (report.passed, report.seed, report.kernels[0].cases) == (True, 5, 7)


def test_short_forms():
    def argmax(x):
        assert x.ndim == 2 and x.shape[0] in (2, 3) and x.shape[1] == 5
        return x.argmax(-1)

    contract = {"dims": {0: [2, 3], -1: 5}, "attrs": {"axis": -1, "keepdims": False}}
    assert check("argmax", argmax, dtypes="int32", rank=2, **contract)


def test_a_preset_gives_way_to_other_keys():
    def negate(x):
        assert x.ndim > 0 and x.size > 0 and np.isfinite(x).all()
        return -x

    assert check("negative", negate, preset="model")
    assert not check("negative", negate, preset="model", empty=True)


def test_compare_takes_them_too():
    def kernel(x):
        assert x.shape[1] == 8
        return np.add.accumulate(x, 1, x.dtype)[:, -1]

    report = tensorcheck.compare(
        kernel,
        lambda x: x.sum(1),
        np.ones((3, 8), np.float16),
        dtypes=np.float16,
        dims={"x_1": np.int64(8)},
        accumulate="dtype",
        preset="model",
        max_elements=np.int64(256),
        seed=np.int64(1),
        cases=np.int64(30),
    )
    assert report.passed, report


@pytest.mark.parametrize(
    ("contract", "message"),
    [
        ({"dtypes": float}, "dtypes: 'float' has several meanings; say 'f32' or 'f64'"),
        ({"dtypes": ["fp8"]}, "'f8e4m3fn' or 'f8e5m2'"),
        ({"dtypes": [32]}, "dtypes: expected a dtype.* but got 32"),
        ({"dtypes": np.ones(2, "f4")}, "dtypes: expected a dtype"),
        ({"dtypes": np.floating}, "unknown dtype 'floating'"),
        ({"dtypes": np.dtype("U2")}, "unknown dtype 'str64'"),
        ({"accumulate": np.int32}, "accumulate: unknown floating-point format 'i32'"),
        ({"tensors": {"x": np.float32}}, "tensors: x: expected a dict"),
        ({"tensors": {"x": {"dtype": 4}}}, "tensors: x: dtype: expected a dtype"),
        ({"max_elements": np.float32(1.5)}, "max_elements"),
    ],
)
def test_bad_input_is_named(contract, message):
    with pytest.raises(tensorcheck.Error, match=message):
        check("negative", np.negative, **contract)
    with pytest.raises(tensorcheck.Error, match=message):
        tensorcheck.compare(np.negative, lambda x: -x, np.ones(2, "f4"), **contract)
