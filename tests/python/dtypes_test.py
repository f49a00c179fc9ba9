"""The narrow dtypes, against ml_dtypes."""

import json
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tensorcheck

PROGRAM = Path(tensorcheck._engine.__file__).parent / "bin/tensorcheck"
FLOATS = {
    "f8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "f8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "f8e8m0": ml_dtypes.float8_e8m0fnu,
    "f4e2m1": ml_dtypes.float4_e2m1fn,
}
DTYPES = {**FLOATS, "i4": ml_dtypes.int4, "u4": ml_dtypes.uint4}
QUICK = {"seed": 1, "cases": 60, "large_time": 0, "shrink_time": 1}


def every_value(name):
    count = 256 if name.startswith("f8") else 16
    return np.arange(count, dtype=np.uint8).view(DTYPES[name])


def evaluate(x, to):
    case = {"format": 1, "op": "cast", "attrs": {"to": to}, "inputs": [x]}
    Path("case.json").write_text(json.dumps(case))
    return subprocess.run(
        [PROGRAM, "eval", "case.json"], capture_output=True, text=True, check=False
    )


def cast(x, dtype, to):
    np.save("x.npy", x.view(np.uint8) if x.itemsize == 1 else x)
    done = evaluate({"dtype": dtype, "npy": "x.npy"}, to)
    assert done.returncode == 0, done.stderr
    return np.array(json.loads(done.stdout)["outputs"][0]["values"], np.float64)


@pytest.mark.parametrize("name", DTYPES)
def test_every_pattern_has_its_value(name):
    x = every_value(name)
    np.testing.assert_array_equal(cast(x, name, "f64"), x.astype(np.float64))


@pytest.mark.parametrize("name", FLOATS)
def test_values_round_to_nearest(name):
    values = every_value(name).astype(np.float64)
    values = np.unique(values[np.isfinite(values)])
    ties = ((values[1:] + values[:-1]) / 2).astype(np.float32)
    x = [values, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)]
    x = np.concatenate([*x, [values[-1] * 1.9, np.inf]], dtype=np.float32)
    x = x[x >= 2.0**-126] if name == "f8e8m0" else x
    x = x.repeat(2)
    expected = x.astype(DTYPES[name]).astype(np.float64)
    # A value is printed with the fewest digits that give it back.
    got = cast(x, "f32", name).astype(DTYPES[name]).astype(np.float64)
    np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ({"dtype": "i4", "shape": [2], "values": [8, 0]}, "out of i4's range"),
        ({"dtype": "f4e2m1", "shape": [2], "values": ["nan", 0]}, "out of f4e2m1"),
        ({"dtype": "f8e8m0", "shape": [1], "values": [0]}, "out of f8e8m0"),
        ({"dtype": "u4", "shape": [3], "values": [1, 2, 3]}, "must be even"),
        ({"dtype": "u4", "shape": [2], "fill": 1, "strides": [2]}, "must be dense"),
        ({"dtype": "u4", "npy": "packed.npy"}, "a byte of its own"),
    ],
)
def test_a_bad_tensor_is_refused(x, message):
    np.save("packed.npy", np.array([0x21, 0x43], np.uint8))
    done = evaluate(x, "f32")
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize("name", DTYPES)
def test_kernels_take_and_give_them(name):
    def check(function, dtype, to):
        contract = {"dtypes": [dtype], "attrs": {"to": [to]}}
        return tensorcheck.kernel("cast", name=to, **contract)(function)(**QUICK)

    narrow = DTYPES[name]
    assert check(lambda x: x.astype(np.float32), name, "f32")
    assert check(lambda x: x.astype(narrow), "f32", name)
    flipped = check(lambda x: np.flip(x).astype(narrow), "f32", name)
    assert [finding.elements for finding in flipped.findings] == [2]


def test_a_packed_output_is_written_through_out():
    @tensorcheck.kernel("cast", dtypes=["i8"], attrs={"to": ["i4"]})
    def narrow(x, *, out):
        out[...] = x.astype(ml_dtypes.int4)

    assert narrow(**QUICK)


@pytest.mark.parametrize("saturate", [False, True])
def test_a_cast_saturates_only_if_it_says_so(saturate):
    attrs = {"to": ["f8e4m3fn"], "saturate": [saturate]}
    check = tensorcheck.kernel("cast", dtypes=["f32"], attrs=attrs, name="cast")
    fp8 = ml_dtypes.float8_e4m3fn
    assert check(lambda x: x.astype(fp8))(**QUICK).passed != saturate
    assert check(lambda x: x.clip(-448, 448).astype(fp8))(**QUICK).passed == saturate
