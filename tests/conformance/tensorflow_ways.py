"""Runs a TensorFlow function eagerly, and compiled by XLA in two ways."""

import functools
import inspect
import os

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import aliases
import tensorcheck
import tensorflow as tf

tf.get_logger().setLevel("ERROR")
tf.config.threading.set_intra_op_parallelism_threads(1)
tf.config.threading.set_inter_op_parallelism_threads(1)

# XLA compiles again for each shape, so it gets fewer cases and dtypes. With static
# shapes an elementwise op gets only two lengths, and so can have more values.
CASES = {"eager": 200, "xla": 24, "xla_dynamic": 24}
COMPILED_DTYPES = {
    "xla": {"f32", "f64", "c64", "i32", "bool"},
    "xla_dynamic": {"f32", "i32"},
}
ELEMENTWISE = {"unary", "binary", "activation", "special", "composite", "backward"}
TWO_LENGTHS = {"rank": (1, 1), "dims": {"*": {"in": [1, 67]}}, "cases": 200}
TESTS = {}
GROUPS = []


def function_named(name):
    """A raw op has a capital letter. It gets its arguments by position here."""
    if name.islower():
        return getattr(tf.math, name)
    op = getattr(tf.raw_ops, name)
    keys = list(inspect.signature(op).parameters)
    return lambda *given, **named: op(**dict(zip(keys, given)), **named)


def call_each(names, call, attrs, *inputs):
    return [
        tf.nest.flatten(call(function_named(name), *inputs, **attrs)) for name in names
    ]


@functools.lru_cache(64)
def compiled(names, call, attrs, specs):
    def function(*inputs):
        return call_each(names, call, dict(attrs), *inputs)

    return tf.function(function, specs, autograph=False, jit_compile=True)


def run(way, names, call, inputs, attrs):
    try:
        if way == "eager":
            results = call_each(names, call, attrs, *inputs)
        else:
            specs = tuple(
                tf.TensorSpec(x.shape if way == "xla" else [None] * x.ndim, x.dtype)
                for x in inputs
            )
            results = compiled(names, call, tuple(attrs.items()), specs)(*inputs)
    except tf.errors.UnimplementedError as error:
        raise tensorcheck.Unsupported from error
    # So one verdict holds for all the names.
    for name, others in zip(names[1:], results[1:]):
        for first, other in zip(results[0], others, strict=True):
            same = first.numpy().tobytes() == other.numpy().tobytes()
            assert same and first.shape == other.shape, f"{name} differs"
    return results[0]


def check(names, dtypes, call=lambda f, *xs: f(*xs), xla=True, eager=None, **contract):
    """Adds a test for each way. call gets each name's function, and the case.

    eager has the keys of the contract that differ without XLA.
    """
    names = tuple(names.split())
    group = [f"tf.math:{name}" if name.islower() else f"tf:{name}" for name in names]
    GROUPS.append(group)
    for way, cases in CASES.items() if xla else [("eager", CASES["eager"])]:

        def kernel(*inputs, _way=way, **attrs):
            return run(_way, names, call, inputs, attrs)

        kernel.__signature__ = aliases.signature_of(call, skip=1)
        name = f"{way}.{'math.' * names[0].islower()}{names[0]}"
        options = {"cases": cases, "subnormals": "flush"}
        if way == "xla" and aliases.catalogue()[group[0]]["family"] in ELEMENTWISE:
            options |= TWO_LENGTHS
        options |= contract
        if way == "eager":
            options |= eager or {}
        TESTS[f"test_{name.replace('.', '_')}"] = tensorcheck.kernel(
            group[0],
            dtypes=[d for d in dtypes if d in COMPILED_DTYPES.get(way, dtypes)]
            or dtypes[:1],
            framework="tensorflow",
            name=name,
            **options,
        )(kernel)


def check_each(groups, dtypes, *call, **contract):
    for names in groups.split(","):
        check(names, dtypes, *call, **contract)


def ints(values):
    return tf.constant(values, tf.int64)
