"""Structured inputs, in ops of one's own and in compare."""

import itertools

import numpy as np
import pytest
import tensorcheck
from tensorcheck import DistinctIndices, Experts, Lengths, Offsets, PageTable

QUICK = {"seed": 1, "cases": 150, "large_time": 0, "shrink_time": 3}


def shrunk(report):
    return [x.tolist() for x in tensorcheck.load(report.findings[0].file).inputs]


def segment_sums(x, offsets):
    return np.stack([x[a:b].sum() for a, b in itertools.pairwise(offsets)])


def by_reduceat(x, offsets):
    """It gives an element for an empty segment."""
    return np.add.reduceat(np.append(x, np.float32(0)), offsets[:-1])


def test_offsets_have_empty_segments_unless_the_contract_says_not():
    @tensorcheck.op(
        inputs={"x": "t", "offsets": Offsets("b+1", into="t")}, outputs={"y": "b"}
    )
    def ragged_sum(x, offsets):
        at = tensorcheck.positions(x.shape[0])
        inside = (at >= offsets[:-1, None]) & (at < offsets[1:, None])
        return tensorcheck.where(inside, x, 0.0).sum(1)

    def check(function, **more):
        contract = {"dtypes": ["f32"], "values": "moderate", "max_elements": 300}
        return tensorcheck.kernel(ragged_sum, **contract, **more)(function)(**QUICK)

    assert check(segment_sums)
    assert shrunk(check(by_reduceat)) == [[1], [0, 0, 1]]
    assert check(by_reduceat, empty=False)


def test_compare_draws_the_offsets_that_python_loops_over():
    examples = np.ones(7, np.float32), np.array([0, 3, 7], np.int32)
    shapes = {"x": "t", "offsets": Offsets("b+1", into="t")}

    def check(**more):
        return tensorcheck.compare(
            by_reduceat, segment_sums, *examples, **QUICK, **more
        )

    assert "offsets[b+1]" in (report := check(shapes=shapes)).text and report.passed
    assert shrunk(check(shapes=shapes, empty=True)) == [[1], [0, 0, 1]]


@pytest.mark.parametrize("offsets", [[0, 5, 3, 7], [0, 3, 6], [1, 7], [0, 9]])
def test_compare_refuses_an_example_that_breaks_its_structure(offsets):
    shapes = {"x": "t", "offsets": Offsets("b+1", into="t")}
    examples = np.ones(7, np.float32), np.array(offsets)
    with pytest.raises(tensorcheck.Error, match="of offsets must .* from 0 to 7"):
        tensorcheck.compare(segment_sums, segment_sums, *examples, shapes=shapes)


def paged_sums(pool, table, lengths):
    rows = [pool[pages].reshape(-1)[:n].sum() for pages, n in zip(table, lengths)]
    return np.stack(rows)


def whole_pages(pool, table, lengths):
    used = -(-lengths // pool.shape[1])
    return np.stack([pool[pages[:n]].sum() for pages, n in zip(table, used)])


def pages_in_order(pool, table, lengths):
    return paged_sums(pool, np.sort(table), lengths)


@pytest.mark.parametrize("kernel", [paged_sums, whole_pages, pages_in_order])
def test_compare_draws_page_tables(kernel):
    pool = np.ones((5, 4), np.float32)
    table, lengths = np.array([[0, 1], [2, 3]]), np.array([8, 4])
    shapes = {
        "pool": "pages slots",
        "table": PageTable("b width", "lengths", ["pool"]),
        "lengths": Lengths("b", most="width slots"),
    }
    report = tensorcheck.compare(
        kernel, paged_sums, pool, table, lengths, shapes=shapes, **QUICK
    )
    assert report.passed == (kernel is paged_sums), report


@pytest.mark.parametrize("kind", [DistinctIndices, Experts])
def test_indices_differ(kind):
    @tensorcheck.op(
        inputs={"x": "n+", "ids": kind("t k", into="n")}, outputs={"y": "t k"}
    )
    def lookup(x, ids):
        return x.take(ids, 0)

    @tensorcheck.kernel(lookup, dtypes=["f32"], max_elements=300)
    def checked(x, ids):
        for row in ids if kind is Experts else [ids.ravel()]:
            assert len(set(row)) == len(row)
        return x[ids]

    assert checked(**QUICK)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"at": Offsets("b+1", into="q")}, "no input has an axis 'q'"),
        ({"at": PageTable("b w", "n", ["x"])}, "unknown input 'n'"),
        (
            {"n": Lengths("b", "w"), "at": PageTable("b w", "n", ["x"])},
            "n must be Lengths of at most 'w s'",
        ),
    ],
)
def test_a_mistake_is_named(inputs, message):
    bad = tensorcheck.op(
        inputs={"x": "p s", **inputs}, outputs={"y": "p s"}, name="bad"
    )(lambda x, *_: x)
    with pytest.raises(tensorcheck.Error, match=message):
        tensorcheck.kernel(bad, dtypes=["f32"])(lambda x, *_: x)()
