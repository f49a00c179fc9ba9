"""compare, with NumPy. torch_compare_test.py has what is PyTorch's alone."""

import itertools
import json
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
import tensorcheck

QUICK = {"seed": 1, "cases": 60, "large_time": 0, "shrink_time": 2}
RANDOM = np.random.default_rng(0)


def floats(*shape, dtype=np.float32):
    return RANDOM.random(shape).astype(dtype)


def compare(*args, **options):
    return tensorcheck.compare(*args, **{**QUICK, **options})


def shapes_of(function, *examples, **options):
    report = compare(function, function, *examples, cases=20, **options)
    assert report.passed, report
    return report.text.partition("shapes: ")[2].partition("\nseed")[0]


def softmax(x):
    terms = np.exp(x - x.max(-1, keepdims=True))
    return terms / terms.sum(-1, keepdims=True)


def rms_norm(x, weight):
    wide = x.astype(np.float32)
    return (wide / np.sqrt((wide**2).mean(-1, keepdims=True) + 1e-6)).astype(
        x.dtype
    ) * weight


def test_other_values_show_what_the_examples_do_not():
    report = compare(
        lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True), softmax, floats(3, 5)
    )
    assert [finding.elements for finding in report.findings] == [1]
    assert "kernel(x)" in report.text
    assert not compare(
        lambda x: x.copy(), lambda x: np.maximum(x, 0), floats(3, 5), vary=False
    )
    with pytest.raises(AssertionError, match="FAILED"):
        tensorcheck.assert_matches(
            lambda x: softmax(x) * 1.0001, softmax, floats(3, 5), **QUICK
        )


def test_other_shapes_do_too():
    def kernel(x):
        return x[:, : x.shape[1] // 4 * 4].sum(1)

    assert not compare(kernel, lambda x: x.sum(1), floats(3, 8), name="a")
    assert compare(kernel, lambda x: x.sum(1), floats(3, 8), vary=False, name="b")
    assert compare(
        kernel, lambda x: x.sum(1), floats(3, 8), dims={-1: {"multiple": 4}}, name="c"
    )


def test_the_examples_are_the_first_case():
    x = floats(3, 5)
    report = compare(lambda y: y + np.array_equal(x, y), lambda y: y * 1, x)
    assert "at case 1;" in report.text


def test_an_example_keeps_its_strides():
    def ignores_strides(x):
        return np.lib.stride_tricks.as_strided(x, strides=(x.shape[1] * 4, 4)).copy()

    assert not compare(ignores_strides, lambda x: x * 1, floats(4, 9)[:, :6], name="a")
    assert not compare(ignores_strides, lambda x: x * 1, floats(4, 6).T, name="b")
    assert compare(ignores_strides, lambda x: x * 1, floats(4, 6), name="c")


def test_values_are_ordinary():
    def kernel(x):
        sizes = abs(x[x != 0])
        return x + (
            x.size == 0 or x.ndim != 2 or not ((sizes > 1e-5) & (sizes < 2000)).all()
        )

    assert compare(kernel, lambda x: x * 1, floats(3, 5) + 1, cases=200)
    assert not compare(kernel, lambda x: x * 1, floats(3, 5) + 1, values="any")


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_a_cast_says_where_a_kernel_may_round(dtype):
    def fused(x, weight):
        return rms_norm(x.astype(np.float32), weight.astype(np.float32)).astype(x.dtype)

    def rounds_its_factor(x, weight):
        wide = x.astype(np.float32)
        return (
            x
            * (1 / np.sqrt((wide**2).mean(-1, keepdims=True) + 1e-6)).astype(x.dtype)
            * weight
        )

    examples = floats(3, 8, dtype=dtype), floats(8, dtype=dtype)
    assert compare(rms_norm, rms_norm, *examples)
    assert compare(fused, rms_norm, *examples)
    assert not compare(rounds_its_factor, rms_norm, *examples)
    assert not compare(rms_norm, fused, *examples)


def test_extents_that_go_together():
    assert (
        shapes_of(lambda a, b: a @ b, floats(4, 4), floats(4, 4))
        == "a[a_0, a_1], b[a_1, b_1]"
    )
    assert (
        shapes_of(lambda x: x.reshape(len(x), -1, 4).sum(2), floats(3, 16))
        == "x[x_0, 4*x_1]"
    )
    assert (
        shapes_of(lambda x, y: x * np.tile(y, 2), floats(12), floats(6))
        == "x[2*x_0], y[x_0]"
    )
    assert shapes_of(lambda x: x[:, 0] * x[:, 1], floats(5, 2)) == "x[x_0, 2]"
    assert (
        shapes_of(
            lambda x, y: x[: len(y)] * x[1 : len(y) + 1] * y, floats(4), floats(3)
        )
        == "x[4], y[3]"
    )
    assert (
        shapes_of(lambda x, y: x * y, floats(1, 3), floats(1, 3))
        == "x[x_0, x_1], y[x_0, x_1]"
    )
    assert (
        shapes_of(lambda x, y: x * y, floats(2, 3), floats(1, 3))
        == "x[x_0, x_1], y[1, x_1]"
    )
    assert shapes_of(lambda x, n: x * 2, floats(5, 7), 7) == "x[x_0, 7]"
    assert shapes_of(lambda a: a * 2, floats(4, 4), shapes={"a": "n n"}) == "a[n, n]"


def test_a_kernel_that_raises_declines_only_other_shapes():
    def picky(x):
        assert x.shape == (3, 5), "one shape only"
        return np.maximum(x, 0)

    def raises(x):
        raise ValueError("never")

    report = compare(picky, lambda x: np.maximum(x, 0), floats(3, 5))
    assert report.passed
    assert report.kernels[0].unsupported > 0
    assert "declined" in report.text and "one shape only" in report.text
    assert compare(raises, softmax, floats(3, 5)).findings[0].property == "error"


def test_indices_are_drawn_and_lengths_are_kept():
    def lookup(table, ids):
        return table[ids]

    def sums(x, lengths):
        return np.stack([x[i, :length].sum() for i, length in enumerate(lengths)])

    ids = np.array([1, 0, 1])
    assert compare(lookup, lookup, floats(9, 4), ids)
    assert not compare(
        lambda table, ids: table[np.minimum(ids, 1)], lookup, floats(9, 4), ids
    )
    lengths = np.array([2, 5, 1])
    assert shapes_of(sums, floats(3, 6), lengths).endswith(
        "kept as in the examples: lengths"
    )

    def wrong_at_4(x, lengths):
        return sums(x, lengths) + (lengths == 4)

    drawn = {"tensors": {"lengths": {"range": [1, 5]}}}
    assert compare(sums, sums, floats(3, 6), lengths, **drawn)
    assert not compare(
        lambda *a: wrong_at_4(*a).astype("f"), sums, floats(3, 6), lengths, **drawn
    )


def test_any_order_of_ties_is_right():
    def top(x):
        return np.argsort(-softmax(x), axis=1)

    def from_the_end(x):
        return x.shape[1] - 1 - np.argsort(-x[:, ::-1], axis=1, kind="stable")

    assert compare(from_the_end, top, floats(3, 5))
    assert not compare(lambda x: np.argsort(-abs(x), axis=1), top, floats(3, 5))


def test_an_input_that_changes_is_an_output():
    def update(x, total):
        total += x
        return x * 2

    def scribbles(x):
        y = x * 2
        x[...] = 0
        return y

    assert compare(update, update, floats(5), floats(5))
    assert (
        "total_after"
        in compare(lambda x, total: x * 2, update, floats(5), floats(5)).text
    )
    assert (
        compare(scribbles, lambda x: x * 2, floats(5)).findings[0].property == "memory"
    )
    assert compare(scribbles, lambda x: x * 2, floats(5), destroys=["x"])


def test_a_finding_holds_its_formula_and_is_replayed():
    def kernel(x, scale):
        return x * 3

    report = compare(
        kernel, lambda x, scale: x * scale + 1, floats(2), kwargs={"scale": 3}
    )
    file = report.findings[0].file
    command = [sys.executable, "-m", "tensorcheck"]
    result = subprocess.run([*command, "eval", file], capture_output=True, check=True)
    (x,) = tensorcheck.load(file).inputs
    assert json.loads(result.stdout)["outputs"][0]["values"] == (x * 3 + 1).tolist()
    subprocess.run(
        [*command, "export", file, "--as", "numpy"], capture_output=True, check=True
    )
    again = compare(
        kernel, lambda x, scale: x * scale + 1, floats(2), kwargs={"scale": 3}
    )
    assert "in a saved case" in again.text


def test_lost_bounds_are_inconclusive():
    def deep(x, w):
        for _ in range(24):
            x = np.tanh(x @ w)
        return x

    report = compare(
        deep, deep, floats(4, 32) - 0.5, floats(32, 32) - 0.5, cases=10, vary=False
    )
    assert report.kernels[0].status == "inconclusive"
    assert "the bound is lost at step" in report.kernels[0].reason
    assert "compare_test.py:" in report.kernels[0].reason


@pytest.mark.parametrize(
    "examples, options, words",
    [
        ((3,), {}, "no PyTorch tensor or NumPy array"),
        ((floats(2).astype(complex),), {}, "complex128"),
        ((floats(2),), {"case": 3}, "unknown option 'case'"),
        ((floats(2),), {"keep": ["y"]}, "no input 'y'"),
        ((floats(2),), {"shapes": {"x": "m n"}}, "has 1 axes"),
        ((floats(2),), {"values": "tame"}, "tame"),
        ((floats(2), floats(2)), {}, "the reference raised TypeError"),
    ],
)
def test_bad_input(examples, options, words):
    with pytest.raises(tensorcheck.Error, match=words):
        compare(softmax, softmax, *examples, **options)


def test_kept_integers_keep_their_extents():
    def store(cache, k, slots):
        cache[slots // 4, slots % 4] = k

    def pool(x, ends):
        return np.stack([x[a:b].sum(0) for a, b in itertools.pairwise(ends)])

    def prefixes(x, lengths):
        return np.stack([x[:n].sum() for n in lengths])

    def strict(x, lengths):
        return prefixes(x, lengths) + np.float32(len(x) < lengths.max())

    examples = floats(3, 4, 5), floats(2, 5), np.array([9, 2])
    assert shapes_of(store, *examples).startswith("cache[3, 4, cache_2]")
    assert shapes_of(pool, floats(7, 2), np.array([0, 3, 7])).startswith("x[7, x_1]")
    assert compare(strict, prefixes, floats(20), np.array([5, 3]))


def test_places_that_are_written_to_differ():
    def store(cache, k, blocks, offsets):
        cache[blocks, offsets] = k

    def backwards(cache, k, blocks, offsets):
        store(cache, k[::-1], blocks[::-1], offsets[::-1])

    for blocks in ([2, 0], [1, 1]):
        places = np.array(blocks), np.array([0, 3])
        assert compare(backwards, store, floats(3, 4), floats(2), *places)


def test_a_value_that_the_reference_looks_for_is_drawn():
    def lookup(table, ids):
        return np.where(ids == -1, np.float32(0), table[ids])

    assert not compare(
        lambda table, ids: table[ids], lookup, floats(5), np.array([1, 2])
    )


def test_two_terms_may_be_taken_as_a_log_sum_exp():
    def merge(a, b):
        top = np.maximum(a, b)
        return top + np.log(np.exp(a - top) + np.exp(b - top))

    assert compare(merge, lambda a, b: np.logaddexp(a, b), floats(5), floats(5))
