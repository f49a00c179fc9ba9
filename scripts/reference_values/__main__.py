"""Writes tests/ops/reference_values/<family>.jsonl, the same on every run."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import numpy as np
from mpmath import mp

from . import (
    activations,
    bessel,
    binary,
    blocks,
    caches,
    casts,
    channel_norms,
    class_losses,
    complex_elementwise,
    composite,
    convolutions,
    counting,
    creation,
    dynamic_quantization,
    error_functions,
    experts,
    fourier,
    gamma_functions,
    incomplete,
    integer_elementwise,
    joining,
    layers,
    linear_algebra,
    losses,
    metrics,
    movement,
    narrow_dtypes,
    noise,
    normalization,
    ordering,
    paths,
    pools,
    products,
    promotion,
    quantization,
    quantized_products,
    recurrent,
    reductions,
    regions,
    reshaping,
    sampling,
    scans,
    segments,
    serving_attention,
    slicing,
    training,
    transformers,
    unary,
    windows,
)
from .records import Record

Family = Callable[[Random], Iterator[Record]]

FAMILIES: dict[str, Family] = {
    "unary": unary.records,
    "binary": binary.records,
    "integer_elementwise": integer_elementwise.records,
    "complex_elementwise": complex_elementwise.records,
    "casts": casts.records,
    "reductions": reductions.records,
    "normalization": normalization.records,
    "products": products.records,
    "windows": windows.records,
    "ordering": ordering.records,
    "movement": movement.records,
    "activations": activations.records,
    "composite": composite.records,
    "promotion": promotion.records,
    "error_functions": error_functions.records,
    "bessel": bessel.records,
    "gamma_functions": gamma_functions.records,
    "incomplete": incomplete.records,
    "quantization": quantization.records,
    "scans": scans.records,
    "segments": segments.records,
    "counting": counting.records,
    "reshaping": reshaping.records,
    "joining": joining.records,
    "slicing": slicing.records,
    "blocks": blocks.records,
    "creation": creation.records,
    "convolutions": convolutions.records,
    "pools": pools.records,
    "sampling": sampling.records,
    "regions": regions.records,
    "fourier": fourier.records,
    "linear_algebra": linear_algebra.records,
    "transformers": transformers.records,
    "channel_norms": channel_norms.records,
    "losses": losses.records,
    "class_losses": class_losses.records,
    "paths": paths.records,
    "metrics": metrics.records,
    "recurrent": recurrent.records,
    "noise": noise.records,
    "serving_attention": serving_attention.records,
    "caches": caches.records,
    "experts": experts.records,
    "quantized_products": quantized_products.records,
    "dynamic_quantization": dynamic_quantization.records,
    "narrow_dtypes": narrow_dtypes.records,
    "layers": layers.records,
    "training": training.records,
}
FOLDER = Path(__file__).resolve().parents[2] / "tests/ops/reference_values"

# Enough to hold any sum of doubles exactly: they span 2,098 bits.
WORKING_BITS = 2400
# These would take too long, and add bits of their own where terms cancel.
FEWER_BITS = {"error_functions": 192, "gamma_functions": 256, "incomplete": 128}


def render(name: str, bits: int) -> str:
    with mp.workprec(bits), np.errstate(all="ignore"):
        return "".join(r.to_json() + "\n" for r in FAMILIES[name](Random(name)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="compare with the files, and write none"
    )
    parser.add_argument("families", nargs="*", help="by default, all of them")
    arguments = parser.parse_args()
    if unknown := set(arguments.families) - set(FAMILIES):
        parser.error(f"{min(unknown)} is not one of {', '.join(FAMILIES)}")
    for name in arguments.families or FAMILIES:
        bits = FEWER_BITS.get(name, WORKING_BITS)
        text = render(name, bits)
        if text != render(name, 2 * bits):
            sys.exit(f"{name}: {bits} bits do not settle every rounding")
        path = FOLDER / f"{name}.jsonl"
        if not arguments.check:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{path} is out of date")
    return 0


if __name__ == "__main__":
    sys.exit(main())
