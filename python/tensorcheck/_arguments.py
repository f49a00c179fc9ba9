"""Finding the tensors in lists, tuples and dicts."""

from collections.abc import Callable
from typing import Any

Kinds = type | tuple[type, ...]


def mapped(tree: Any, kinds: Kinds, change: Callable[[Any], Any]) -> Any:
    if isinstance(tree, kinds):
        return change(tree)
    if type(tree) is dict:
        return {key: mapped(item, kinds, change) for key, item in tree.items()}
    if isinstance(tree, (list, tuple)):
        items = [mapped(item, kinds, change) for item in tree]
        if all(new is old for new, old in zip(items, tree)):
            return tree
        if hasattr(tree, "_make"):
            return tree._make(items)
        return items if isinstance(tree, list) else tuple(items)
    return tree


def leaves(tree: Any, kinds: Kinds) -> list[Any]:
    found: list[Any] = []

    def note(leaf: Any) -> Any:
        found.append(leaf)
        return leaf

    mapped(tree, kinds, note)
    return found


def results_in(returned: Any) -> list[Any]:
    """Returns all that a function gave, in order, but for None."""
    if isinstance(returned, dict):
        returned = [returned[key] for key in sorted(returned)]
    if isinstance(returned, (list, tuple)):
        return [one for item in returned for one in results_in(item)]
    return [] if returned is None else [returned]
