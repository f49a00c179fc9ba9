"""Writes the tables of docs/ops.md from the catalogue.

ops_page.py [--check] PROGRAM
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parents[1] / "docs/ops.md"
MARK = "<!-- scripts/ops_page.py writes all that follows. -->\n"
KINDS = {"b": {"bool"}, "i": {"i32"}, "f": {"f32", "f8e4m3fn"}, "c": {"c64"}}
HEADINGS = {
    "unary": "Functions of one input",
    "binary": "Functions of two or three inputs",
    "activation": "Activations",
    "special": "Special functions",
    "composite": "Functions of a few steps",
    "backward": "Explicit gradients",
    "quantization": "Quantisation",
    "reduction": "Reductions",
    "scan": "Scans",
    "segment": "Segments",
    "counting": "Counting",
    "ordering": "Order",
    "normalization": "Normalisation",
    "contraction": "Products",
    "matrix": "Square matrices",
    "fourier": "Fourier transforms",
    "transformer": "Attention and transformers",
    "serving": "Ragged batches, caches and experts",
    "convolution": "Convolutions",
    "pool": "Pools",
    "sampling": "Resizing and sampling",
    "region": "Regions of interest",
    "loss": "Losses",
    "optimizer": "Optimizers",
    "metric": "Metrics",
    "recurrent": "Recurrent networks",
    "noise": "Noise",
    "movement": "Moving data",
    "reshaping": "Reshaping",
    "joining": "Joining and splitting",
    "slicing": "Slicing and repeating",
    "block": "Blocks",
    "diagonal": "Diagonals",
    "indexing": "Indexing",
    "creation": "Making tensors",
    "shape": "Shapes",
}


def with_default(name: str, defaults: dict[str, Any]) -> str:
    if name not in defaults:
        return name
    value = defaults[name]
    return f"{name}={value if isinstance(value, str) else json.dumps(value)}"


def row(op: dict[str, Any], has_gradient: bool) -> str:
    attrs = [with_default(name, op["defaults"]) for name in op["attrs"]]
    arguments = "; ".join(", ".join(part) for part in (op["inputs"], attrs) if part)
    signature = f"`{op['name']}({arguments})`"
    if op["outputs"] != ["y"]:
        signature += f" gives `{', '.join(op['outputs'])}`"
    if op["dims"]:
        signature += f"; dims `{', '.join(op['dims'])}`"
    letters = [letter for letter, dtypes in KINDS.items() if dtypes & set(op["dtypes"])]
    kinds = " ".join(letters + ["∇"] * has_gradient)
    aliases = " ".join(f"`{alias}`" for alias in op["aliases"])
    return f"| {signature} | {op['formula']} | {kinds} | {aliases} |\n"


def tables(ops: list[dict[str, Any]]) -> str:
    names = {op["name"] for op in ops}
    rows: dict[str, list[str]] = {family: [] for family in HEADINGS}
    for op in ops:
        if not op["name"].endswith(".vjp"):
            rows[op["family"]].append(row(op, f"{op['name']}.vjp" in names))
    head = "| op | formula | dtypes | aliases |\n| --- | --- | --- | --- |\n"
    return "".join(
        f"\n## {heading}\n\n{head}{''.join(rows[family])}"
        for family, heading in HEADINGS.items()
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only compare")
    parser.add_argument("program")
    arguments = parser.parse_args()
    ops = json.loads(subprocess.check_output([arguments.program, "ops", "--json"]))
    old = PAGE.read_text(encoding="utf-8")
    new = old.partition(MARK)[0] + MARK + tables(ops)
    if not arguments.check:
        PAGE.write_text(new, encoding="utf-8")
    elif new != old:
        sys.exit(f"{PAGE} is out of date: run scripts/ops_page.py build/tensorcheck")
    return 0


if __name__ == "__main__":
    sys.exit(main())
