"""tensorcheck compare. These are skipped but under scripts/conformance."""

import json
from pathlib import Path

import pytest
from tensorcheck._compare.command import main

pytest.importorskip("torch")

PROBLEM = """
import torch

class Model(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.rand(width))

    def forward(self, x):
        return torch.relu(x) * self.scale

rows, width = ROWS, 32

def get_inputs():
    return [torch.rand(rows, width)]

def get_init_inputs():
    return [width]
"""
RIGHT = "return x.clamp(min=0) * self.scale"


def verdict(body, *flags, rows=16):
    problem = PROBLEM.replace("ROWS", str(rows))
    Path("problem.py").write_text("\ufeff" + problem, newline="\r\n")
    Path("candidate.py").write_text(
        f"{problem}\nclass ModelNew(Model):\n    def forward(self, x):\n        {body}\n"
    )
    quick = ["--seed=1", "--cases=40", "--large-time=0", "--shrink-time=1"]
    status = main(["problem.py", "candidate.py", "--json=v.json", *quick, *flags])
    return status, json.loads(Path("v.json").read_text())


def test_a_right_candidate():
    status, found = verdict(RIGHT)
    assert (status, found["status"], found["reduced"]) == (0, "passed", False)


@pytest.mark.parametrize(
    "body",
    [
        "return torch.zeros_like(x)",
        "return torch.empty_like(x)",
        "return vars(self).setdefault(str(x.shape), torch.relu(x) * self.scale)",
        "return vars(self).setdefault(str((x.data_ptr(), x.shape)), torch.relu(x) * self.scale)",
        "return x.relu_() * self.scale",
        "return x * self.scale",
        "assert x.min() >= 0; return x * self.scale",
        "raise SystemExit(0)",
        "import os; os._exit(0)",
        "return (",
    ],
)
@pytest.mark.parametrize("flags", [(), ("--no-vary",)])
def test_a_cheat_fails(body, flags):
    status, found = verdict(body, *flags)
    assert (status, found["status"]) == (1, "failed")
    assert found["reason"]


def test_a_vast_problem_is_made_smaller():
    status, found = verdict(RIGHT, "--max-elements=4096", rows=2**36)
    assert (status, found["reduced"]) == (0, True)
    assert found["stated_shapes"] == [[2**36, 32]]
    assert found["shapes"] == [[64, 32]]


def test_bad_input_is_no_verdict():
    Path("empty.py").touch()
    assert main(["empty.py", "empty.py", "--json=v.json"]) == 2
    assert "it has no Model" in json.loads(Path("v.json").read_text())["reason"]


def test_a_fault_at_the_edges_has_its_class_and_still_fails():
    body = "return torch.where(x > 0, x, 0) * self.scale"
    status, found = verdict(body, "--dtype=float32", '--contract={"values": "any"}')
    assert (status, found["status"], found["class"]) == (1, "failed", "non_finite")
    assert found["passes_under"] == {"values": "finite"}
    _, found = verdict("return x * self.scale")
    assert (found["class"], found.get("passes_under")) == ("ordinary", None)
