"""How to run the user's script again, for globals that cannot be copied."""

import ast
import sys
import tokenize
from collections.abc import Iterator, Mapping

from ._engine import Error

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

# The identity of each of its globals. A worker runs it only that far.
_at_first_check: dict[str, int] = {}


def note_check() -> None:
    if not _at_first_check:
        own = vars(sys.modules["__main__"])
        _at_first_check.update({name: id(value) for name, value in own.items()})


def _names_set_in(node: ast.AST) -> Iterator[str]:
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(getattr(node, "ctx", None), ast.Store):
        while isinstance(node, (ast.Attribute, ast.Subscript)):
            node = node.value
        if isinstance(node, ast.Name):
            yield node.id
    # Such as model.compile(), or a list's append.
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        method = node.value.func
        if isinstance(method, ast.Attribute) and isinstance(method.value, ast.Name):
            yield method.value.id
    if not isinstance(node, DEFINITIONS):
        for child in ast.iter_child_nodes(node):
            yield from _names_set_in(child)


def _names_set_by_main(file: str) -> set[str]:
    """Those under `if __name__ == "__main__":`, or in a function that it may call."""
    try:
        with tokenize.open(file) as source:
            tree = ast.parse(source.read())
    except (OSError, SyntaxError, ValueError):
        return set()
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Global):
            names.update(node.names)
        if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):
            names.update(_names_set_in(node))
    return names


def needs_main(wanted: Mapping[str, object]) -> bool:
    """Returns whether a worker must run the script's `__main__` block for those globals.

    Raises Error if the worker would get an earlier value, and so check other code.
    """
    own = vars(sys.modules["__main__"])
    names = {name.partition(".")[0] for name in wanted}
    for name in sorted(names & _at_first_check.keys()):
        if id(own[name]) != _at_first_check[name]:
            raise Error(
                f"{name} cannot be copied, and has changed since the script's first "
                "check, where a worker stops running it. Give each value a name of "
                "its own before that check, or create it in the kernel"
            )
    return bool(names) and not names.isdisjoint(_names_set_by_main(own["__file__"]))
