"""The serving ops pass right kernels, and fail those with a typical fault."""

import functools

import numpy as np
import pytest
import serving_kernels as right
import tensorcheck

QUICK = {"seed": 1, "cases": 150, "large_time": 0, "shrink_time": 2}
FEATURES = {"window": [0, 3, 16], "softcap": [0, 5]}
FP8_CACHE = {name: {"dtype": "f8e4m3fn"} for name in ("k_cache", "v_cache")}


def check(op, function, dtypes=("f32", "bf16"), **contract):
    contract = {"dtypes": dtypes, "max_elements": 4096, **contract}
    return tensorcheck.kernel(op, name=op, **contract)(function)(**QUICK)


def passes(*arguments, **contract):
    report = check(*arguments, **contract)
    assert report.passed, report


def fault(*arguments, **contract):
    """Returns the shrunk case."""
    report = check(*arguments, dtypes=contract.pop("dtypes", ["f32"]), **contract)
    assert report.findings, report
    return tensorcheck.load(report.findings[0].file)


@pytest.mark.parametrize("op", ["varlen_attention_lse", "varlen_attention_sinks_lse"])
def test_varlen_attention(op):
    passes(op, right.varlen, attrs={**FEATURES, "self_attention": [False, True]})


def test_a_cache_in_fp8():
    attrs = {**FEATURES, "k_scale": [0.3], "v_scale": [1, 0.05]}
    op = "ragged_paged_attention_sinks_lse"
    passes(op, right.ragged_paged, ["f16"], attrs=attrs, tensors=FP8_CACHE)


def test_a_blind_query_has_its_result_unless_there_is_none():
    def gives_nan(*inputs, scale, causal):
        y, lse = right.varlen(*inputs, scale=scale, causal=causal)
        return np.where(np.isinf(lse)[..., None], np.nan, y).astype(y.dtype)

    # A causal mask can blind a query, and so can having no keys.
    masked, keyless = check("varlen_attention", gives_nan, ["f32"]).findings
    assert (masked.input_class, keyless.input_class) == ("ordinary", "empty")
    assert tensorcheck.load(keyless.file).inputs[1].size == 0
    passes("varlen_attention", gives_nan, attrs={"blind": ["never"]})


def test_unused_slots_are_poisoned():
    def multiplies_by_zero(q, k_cache, v_cache, table, lengths, offsets, **attrs):
        y, _ = right.ragged_paged(q, k_cache, v_cache, table, lengths, offsets, **attrs)
        last = table[0, (lengths[0] - 1) // v_cache.shape[1]]
        return y + 0 * v_cache[last, -1, 0, 0]

    case = fault("ragged_paged_attention", multiplies_by_zero, empty=False)
    assert case.inputs[2].size == 2 and case.inputs[4].tolist() == [1]
    passes("ragged_paged_attention", multiplies_by_zero, empty=False, values="finite")


def test_a_cache_keeps_its_other_slots():
    def append(k, v, k_cache, v_cache, places, *, skips=True):
        for token, place in enumerate(places):
            if place >= 0 or not skips:
                at = divmod(place, k_cache.shape[1])
                k_cache[at], v_cache[at] = k[token], v[token]

    passes("paged_append", append)
    case = fault("paged_append", functools.partial(append, skips=False))
    assert case.inputs[4].tolist() == [-1]


def test_routing_takes_any_order_and_any_tie():
    passes("moe_route", right.route)
    assert not check("moe_route", right.route, attrs={"sorted": [True]})


def test_a_dropped_group_must_lose_to_any_score():
    case = fault("moe_route", functools.partial(right.route, masked=0))
    assert case.inputs[0].size <= 8 and case.inputs[1].min() < 0


@pytest.mark.parametrize(
    "attrs",
    [
        {},
        {"scale_dtype": ["bf16"]},
        {"to": ["f4e2m1"], "scaling": ["floor", "ceil"], "scale_dtype": ["f8e8m0"]},
        {"to": ["f4e2m1"], "scale_dtype": ["f8e4m3fn"], "global_scale": [1, 37.5]},
    ],
    ids=str,
)
def test_quantising(attrs):
    def a_little_low(x, **given):
        q, scales = right.quantize(x, **given)
        return (q.astype(np.float32) * 0.8).astype(q.dtype), scales

    passes("quantize_per_group", right.quantize, attrs=attrs)
    fault("quantize_per_group", a_little_low, attrs=attrs)


def test_a_tie_over_a_power_of_two_goes_to_even():
    def away_from_zero(x, **given):
        nudged = np.nextafter(x, 2 * x)
        return right.quantize(nudged, **given)[0], right.quantize(x, **given)[1]

    attrs = {"to": ["f4e2m1"], "scaling": ["floor"]}
    fault("quantize_per_group", away_from_zero, attrs=attrs, values="moderate")


@pytest.mark.parametrize(
    ("dtype", "block", "block_n", "scale"),
    [
        ("f8e4m3fn", 128, 128, "f32"),
        ("f8e4m3fnuz", 32, 1, "f8e8m0"),
        ("f4e2m1", 32, 1, "f8e8m0"),
        ("f4e2m1", 16, 1, "f8e4m3fn"),
    ],
)
def test_block_scales(dtype, block, block_n, scale):
    def first_scale_only(a, b, a_scale, b_scale, **attrs):
        b_scale = b_scale[:, :1].repeat(b_scale.shape[1], 1)
        return right.block_scaled(a, b, a_scale, b_scale, **attrs)

    contract = {
        "dtypes": [dtype],
        "attrs": {"block": [block], "block_n": [block_n]},
        "tensors": {name: {"dtype": scale} for name in ("a_scale", "b_scale")},
    }
    passes("block_scaled_matmul", right.block_scaled, **contract)
    case = fault("block_scaled_matmul", first_scale_only, **contract)
    assert case.inputs[0].shape == (1, 2 * block)


def test_adamw():
    def a_step_behind(*inputs, step, **attrs):
        right.adamw(*inputs, step=step + 1, **attrs)

    passes("adamw", right.adamw)
    assert fault("adamw", a_step_behind).inputs[0].size == 1


def test_an_input_may_be_destroyed_only_if_the_contract_says_so():
    def negates_in_place(x):
        return np.negative(x, out=x).copy()

    assert not check("negative", negates_in_place)
    passes("negative", negates_in_place, tensors={"x": {"destroyed": True}})


def test_weights_may_come_from_one_multiply_add():
    def fused(x, w, scales, zero_points, *, group):
        def each(of_groups):
            return of_groups.astype("f").repeat(w.shape[1] // scales.shape[1], 1)

        offsets = each((zero_points * scales.astype("f")).astype(x.dtype))
        weights = (w.astype("f") * each(scales) - offsets).astype(x.dtype)
        return (x.astype("f") @ weights.T.astype("f")).astype(x.dtype)

    passes("int4_matmul", fused, ["f16", "bf16"])
