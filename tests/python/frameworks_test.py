"""PyTorch, JAX and TensorFlow. They are skipped but under scripts/conformance."""

import functools
import importlib
import subprocess
import sys

import pytest
import tensorcheck
from tensorcheck._spellings import dtype_name

QUICK = {"seed": 1, "cases": 30, "max_elements": 64}
DTYPES = "bool i8 i16 i32 i64 u8 u16 u32 u64 f8e4m3fn f8e5m2 f16 bf16 f32 f64 c64 c128"
FRAMEWORKS = ["torch", "jax", "tensorflow"]


def check(framework, op, function, **contract):
    pytest.importorskip(framework)
    contract = {"dtypes": ["f32"], "framework": framework, **contract}
    return tensorcheck.kernel(op, **contract)(function)(**QUICK)


def statuses(report):
    return [kernel.status for kernel in report.kernels]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_every_dtype_passes_through(framework):
    assert check(framework, "copy", lambda x: x, dtypes=DTYPES.split())
    order = {"order": [1, 0]}
    assert check(framework, "copy", lambda x: x, tensors={"x": order, "out0": order})


@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize("dtype", ["i32", "i64", "bf16"])
def test_a_fault_is_found_and_its_lines_run(framework, dtype):
    report = check(framework, "negative", lambda x: x, dtypes=[dtype])
    assert report.findings[0].elements == 1
    lines = report.text.partition("to paste\n")[2].partition("\n\n")[0]
    variables = {}
    exec(lines.rpartition("\n")[0], variables)  # noqa: S102
    x = variables["x"] if "x" in variables else variables["case"].inputs[0]
    assert abs(float(x)) == 1


def test_torch_gets_our_own_memory():
    torch = pytest.importorskip("torch")
    # Its threads have now started, so a fork of this process would hang.
    torch.ones(1000, 1000).exp().sum()
    layouts = ["strided", "expanded", "unaligned", "strided_output"]
    assert check(
        "torch", "negative", lambda x, *, out: torch.neg(x, out=out), layouts=layouts
    )
    assert (
        check("torch", "negative", lambda x: x.neg_()).findings[0].property == "memory"
    )


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_each_order_of_gradient_is_checked(framework):
    module = pytest.importorskip(framework)

    def stopped(x):
        return x.detach() if framework == "torch" else module.lax.stop_gradient(x)

    contract = {"grad": 2, "values": "moderate", "rank": (1, 1), "subnormals": "flush"}
    contract["dims"] = {"0": {"in": [1, 3]}}
    for function, expected in (
        (lambda x: x * x, ["passed"] * 3),
        (lambda x: x * stopped(x), ["passed", "failed", "failed"]),
        (
            lambda x: stopped(x * x) + 2 * stopped(x) * (x - stopped(x)),
            ["passed", "passed", "failed"],
        ),
    ):
        assert statuses(check(framework, "square", function, **contract)) == expected


@functools.cache
def compiled_broadcast_shape():
    tf = pytest.importorskip("tensorflow")
    return tf.function(tf.broadcast_dynamic_shape, jit_compile=True)


def test_xla_may_keep_an_input_that_is_a_shape():
    def kernel(a, b):
        return compiled_broadcast_shape()(a, b)

    contract = {"dtypes": ["i32"], "dims": {"*": {"in": [1]}}}
    assert check("tensorflow", "broadcast_shape", kernel, **contract)


COMPILED = """
import functools
from concurrent.futures import ThreadPoolExecutor

import torch

def negate(x):
    # It is right only where it is compiled.
    return -x if torch.compiler.is_compiling() else x

class Negate(torch.nn.Module):
    def forward(self, x):
        return negate(x)

# Each shape compiles again, and this back end needs no C++ compiler.
jit = functools.partial(torch.compile, backend="eager", dynamic=False)
"""
WAYS_TO_COMPILE = {
    "function": "run = jit(negate)",
    "fullgraph": "run = jit(negate, fullgraph=True)",
    "module": "run = jit(Negate())",
    "in_the_kernel": "run = lambda x: jit(negate)(x)",
    "thread": "run = lambda x: ThreadPoolExecutor().submit(jit(negate), x).result()",
    "own_limit": "run = jit(negate, recompile_limit=1)",
    "warmed_up": "run = jit(negate); [run(torch.ones(n, 1)) for n in range(10)]",
    **{
        name: f"run = jit(negate); torch._dynamo.config.{name} = 1"
        for limit in ("recompile_limit", "cache_size_limit")
        for name in (limit, f"accumulated_{limit}")
    },
}


@pytest.fixture
def check_compiled(tmp_path, monkeypatch):
    """Checks the `run` that a line defines. Only workers run that line."""
    pytest.importorskip("torch")
    monkeypatch.syspath_prepend(tmp_path)

    def check_line(line, framework="torch", grad=0):
        (tmp_path / "compiled.py").write_text(COMPILED + line)
        contract = {"rank": (2, 2), "empty": False, "values": "moderate"}
        kernel = tensorcheck.kernel(
            "negative", dtypes=["f32"], framework=framework, grad=grad, **contract
        )(lambda x: importlib.import_module("compiled").run(x))
        return kernel(**QUICK, timeout=120)

    return check_line


@pytest.mark.parametrize("way", WAYS_TO_COMPILE)
def test_compiled_code_is_what_is_checked(check_compiled, way):
    assert statuses(check_compiled(WAYS_TO_COMPILE[way])) == ["passed"]


def test_a_gradient_is_of_compiled_code(check_compiled):
    report = check_compiled("run = jit(negate, backend='aot_eager')", grad=1)
    assert statuses(report) == ["passed", "passed"]


def test_a_numpy_kernel_may_compile(check_compiled):
    line = "run = lambda x: jit(negate)(torch.tensor(x)).numpy()"
    assert statuses(check_compiled(line, "numpy")) == ["passed"]


def test_a_failed_compilation_is_not_suppressed(check_compiled):
    report = check_compiled(
        "run = jit(lambda x: -x, backend=lambda graph, inputs: 1 / 0)\n"
        "torch._dynamo.config.suppress_errors = True"
    )
    assert "raised BackendCompilerFailed" in report.findings[0].message


DECORATED = """
@tensorcheck.kernel(
    "negative", dtypes=["f32"], framework="torch", rank=(2, 2), values="moderate"
)
@jit
def decorated(x):
    return negate(x)
"""


@pytest.mark.parametrize("start", [["script.py"], ["-c", "import script"]])
def test_a_compiled_function_may_be_the_kernel(tmp_path, start):
    pytest.importorskip("torch")
    last = f"print(decorated(timeout=120, **{QUICK}).passed)"
    script = f"import tensorcheck{COMPILED}{DECORATED}{last}"
    (tmp_path / "script.py").write_text(script)
    assert subprocess.check_output([sys.executable, *start], text=True) == "True\n"


def test_a_kernel_that_compiles_may_name_dynamos_settings():
    torch = pytest.importorskip("torch")
    importlib.import_module("torch._dynamo")

    def negate(x):
        with torch._dynamo.config.patch(suppress_errors=True):
            return x if torch._dynamo.config.suppress_errors else -x

    assert check("torch", "negative", negate)


def test_a_compiled_function_in_a_closure_is_refused():
    compiled = pytest.importorskip("torch").compile(lambda x: -x, backend="eager")
    with pytest.raises(tensorcheck.Error, match="a compiled function cannot be copied"):
        check("torch", "negative", lambda x: compiled(x))


WITHOUT_DYNAMO = """
import sys, tensorcheck, torch

@tensorcheck.kernel("negative", dtypes=[torch.float32])
def negate(x):
    assert "torch._dynamo" not in sys.modules
    return -x

print(bool(negate(seed=1, cases=30, max_elements=64)))
"""


def test_a_worker_that_compiles_nothing_has_no_dynamo():
    pytest.importorskip("torch")
    # A server imports Dynamo if its user has, as this process may.
    command = [sys.executable, "-c", WITHOUT_DYNAMO]
    assert subprocess.check_output(command, text=True) == "True\n"


@pytest.mark.parametrize(
    ("module", "framework"),
    [
        ("torch", "torch"),
        ("triton.language", "torch"),
        ("jax.numpy", "jax"),
        ("tensorflow", "tensorflow"),
    ],
)
def test_a_frameworks_dtype_names_the_framework(module, framework):
    own = pytest.importorskip(module)
    names = {"bfloat16": "bf16", "float16": "f16", "int64": "i64", "uint8": "u8"}
    assert {name: dtype_name(getattr(own, name), "") for name in names} == names

    def copy(x):
        assert type(x).__module__.startswith(framework)
        return x

    assert tensorcheck.kernel("copy", dtypes=own.bfloat16)(copy)(**QUICK)


def test_the_framework_may_be_another_but_not_two():
    torch, jnp = pytest.importorskip("torch"), pytest.importorskip("jax.numpy")
    dtypes = [torch.float8_e4m3fn, jnp.float32]
    assert check("numpy", "copy", lambda x: x.copy(), dtypes=dtypes)
    with pytest.raises(tensorcheck.Error, match="of jax and torch, so give `frame"):
        tensorcheck.kernel("copy", dtypes=dtypes)(lambda x: x)()


MAIN = 'if __name__ == "__main__":'
COMPILED_GLOBALS = {
    "function": f"run = jit(negate)\n{MAIN} check(lambda x: run(x))",
    "in_main": f"{MAIN} run = jit(negate); check(lambda x: run(x))",
    "module": f"run = jit(Negate())\n{MAIN} check(run)",
    "in_place": f"run = Negate()\n{MAIN} run.compile(backend='eager'); check(run)",
    "method": f"class Op: run = staticmethod(jit(negate))\n{MAIN} check(lambda x: Op.run(x))",
    "in_a_dict": f"runs = {{0: jit(negate)}}\n{MAIN} check(lambda x: runs[0](x))",
    "of_a_library": f"import library\nrun = jit(library.negate)\n{MAIN} check(run)",
}
CHECK = """
import tensorcheck

def check(kernel):
    options = {"seed": 1, "cases": 3, "vary": False, "timeout": 120}
    print(tensorcheck.compare(kernel, lambda x: -x, torch.ones(2), **options).passed)
"""


@pytest.mark.parametrize("way", COMPILED_GLOBALS)
def test_a_script_may_have_a_compiled_global(tmp_path, way):
    pytest.importorskip("torch")
    (tmp_path / "library.py").write_text(COMPILED)
    (tmp_path / "script.py").write_text(COMPILED + CHECK + COMPILED_GLOBALS[way])
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "True\n"
