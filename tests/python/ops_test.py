"""Ops that are defined in Python."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorcheck
from tensorcheck import apply

QUICK = {"seed": 1, "cases": 200, "max_elements": 256}


def gated(gate, up):
    return apply("sigmoid", gate) * up


@tensorcheck.op(
    inputs={"gate": "... n", "up": "... n"},
    outputs={"y": "... n"},
    attrs={"gain": [1.0, 0.5]},
)
def glu(gate, up, *, gain):
    return gain * gated(gate, up)


def check(op, function):
    return tensorcheck.kernel(op, dtypes=["f32"], values="moderate")(function)(**QUICK)


def sigmoid(x):
    return 1 / (1 + np.exp(-x.astype("f8")))


def test_its_bound_comes_from_its_steps():
    assert check(glu, lambda a, b, gain: (gain * sigmoid(a) * b).astype("f4"))
    report = check(
        "glu", lambda a, b, gain: (1.00001 * gain * sigmoid(a) * b).astype("f4")
    )
    assert report.findings[0].elements == 2
    assert tensorcheck.load(report.findings[0].file).attrs == {"gain": 1.0}


def test_it_has_a_gradient():
    def backward(a, b, dy, gain):
        s, scale = sigmoid(a), gain * dy.astype("f8")
        return (scale * b * s * sigmoid(-a)).astype("f4"), (scale * s).astype("f4")

    assert check("glu.vjp", backward)
    assert not check("glu.vjp", lambda *xs, gain: backward(*xs, gain)[::-1])


def test_it_may_take_indices_and_be_defined_again():
    for offset in (1, 2):

        @tensorcheck.op(
            inputs={"table": "n+ 2*d", "rows": tensorcheck.Indices("m", into="n")},
            outputs={"y": "m d"},
        )
        def lookup(table, rows, offset=offset):
            picked = apply("take", table, rows, axis=0)
            half = picked.slice(1, 0, picked.shape[1], 2)
            return half + offset

        assert bool(check(lookup, lambda t, i: t[i][:, ::2] + 2)) == (offset == 2)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (lambda x: x if x else -x, "cannot look at values"),
        (lambda x: np.ones(3), "expected an expression"),
        (lambda x: x.nothing, "AttributeError"),
        (lambda x: apply("sum", x, axes=[0]), "shape"),
    ],
)
def test_a_mistake_names_its_cause(reference, message):
    with pytest.raises(tensorcheck.Error, match=message):
        tensorcheck.op(name="bad", inputs={"x": "n"}, outputs={"y": "n"})(reference)
        check("bad", lambda x: x)


def routed(x, table):
    best = abs(x**2 - 1).argmax(1)
    return table[best] * (x[:, -1:] > 0), (best.to("i32") << 1) | 1


def test_operators_indexing_and_integer_outputs():
    op = tensorcheck.op(
        inputs={"x": "m n+", "table": "n+ k"},
        outputs={"y": "m k", "code": tensorcheck.Output("m", "i32")},
    )(routed)

    def kernel(x, table, low_bit=1):
        best = abs(x * x - 1).argmax(1)
        return table[best] * (x[:, -1:] > 0), best.astype(np.int32) * 2 + low_bit

    assert check(op, kernel).passed
    assert not check(op, lambda x, table: kernel(x, table, 0)).passed
    assert not check(op, lambda x, table: kernel(x + 1, table)).passed


def test_updates_domains_and_hard_points():
    @tensorcheck.op(
        inputs={"total": "n", "p": "n"},
        updates=["total"],
        destroys=["p"],
        within={"p": (0, 1)},
        hard_points={"p": [0.3125]},
    )
    def add_root(total, p):
        return total + apply("sqrt", p)

    def kernel(total, p):
        assert ((p >= 0) & (p <= 1)).all()
        total += np.sqrt(p, out=p)

    assert check(add_root, kernel).passed
    assert not check(add_root, lambda total, p: None).passed
    assert not check(add_root, lambda total, p: kernel(total, p * (p != 0.3125))).passed


def test_it_inherits_no_attribute_that_its_model_has_gained():
    @tensorcheck.op(like="cross_entropy", attrs={"softcap": [30.0]})
    def capped(logits, labels, *, softcap, **attrs):
        assert sorted(attrs) == ["ignore_index", "reduction"]
        return apply("cross_entropy", logits, labels, softcap=softcap, **attrs)

    report = check(capped, lambda logits, labels, **attrs: logits[:, 0])
    assert tensorcheck.load(report.findings[0].file).attrs["softcap"] == 30


def test_a_contract_may_make_its_output_an_integer():
    @tensorcheck.op(inputs={"logits": "t e+"}, outputs={"id": "t"})
    def best(logits):
        return apply("argmax", apply("softmax", logits, axis=1), axis=1)

    def passes(pick):
        tensors = {"out0": {"dtype": "i32"}}
        kernel = tensorcheck.kernel(
            best, dtypes=["f32"], values="ordinary", tensors=tensors
        )
        return kernel(lambda x: pick(x, axis=1).astype("i4"))(**QUICK).passed

    assert passes(np.argmax) and not passes(np.argmin)


def test_its_findings_do_not_stop_another_back_end():
    assert not check(glu, lambda a, b, gain: a)
    Path("other.py").write_text(
        "import tensorcheck\n"
        "negative = tensorcheck.kernel('negative', dtypes=['f32'])(lambda x: -x)\n"
    )
    run = ["run", "--backend=other.py", "--cases=30", "--large-time=0"]
    subprocess.run([sys.executable, "-m", "tensorcheck", *run], check=True)
