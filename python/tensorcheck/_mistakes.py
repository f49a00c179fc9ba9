"""Keeps a mistake in a decorator from stopping the import of its file."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ._engine import Error
from ._spellings import require_known

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")
Decorator = Callable[[Callable[..., Any]], Made]


def _check_call(factory: Callable[..., Any], args: Any, kwargs: Any) -> None:
    signature = inspect.signature(factory)
    require_known("keyword", kwargs, signature.parameters)
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise Error(str(error)) from None


def deferred(
    stand_in: Callable[[Callable[..., Any], str, dict[str, Any]], Made],
) -> Callable[
    [Callable[Arguments, Decorator[Made]]], Callable[Arguments, Decorator[Made]]
]:
    """For a function that returns a decorator.

    After a mistake, the decorator gives stand_in(function, message, arguments),
    which is to raise Error when it is used.
    """

    def wrap(
        factory: Callable[Arguments, Decorator[Made]],
    ) -> Callable[Arguments, Decorator[Made]]:
        own = f"@tensorcheck.{factory.__name__}"

        @functools.wraps(factory)
        def lenient(*args: Any, **kwargs: Any) -> Any:
            def decorate(function: Callable[..., Any]) -> Made:
                try:
                    _check_call(factory, args, kwargs)
                    return factory(*args, **kwargs)(function)
                except Error as error:
                    cause = str(error)
                except Exception as error:  # noqa: BLE001
                    cause = f"{type(error).__name__}: {error}"
                given = dict(zip(inspect.signature(factory).parameters, args))
                return stand_in(function, f"{own}: {cause}", given | kwargs)

            if len(args) == 1 and not kwargs and inspect.isfunction(args[0]):
                return stand_in(args[0], f"{own}: it needs arguments", {})
            return decorate

        return lenient

    return wrap
