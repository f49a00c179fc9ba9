"""Takes a user's function to a new process.

A worker cannot be a fork of the user's process, since no framework survives
that once it has started. So the function's module is imported anew, and the
worker gets a copy of whatever else the function needs.
"""

import contextlib
import ctypes
import importlib
import importlib.util
import io
import marshal
import operator
import pickle
import sys
import types
from dataclasses import dataclass
from typing import Any

import cloudpickle

from . import _scripts
from ._dynamo import is_compiled
from ._engine import Error

SCRIPT_NAME = "__tensorcheck_main__"
_loading = False


class _ReachedACheck(BaseException):
    pass


def stop_if_loading() -> None:
    """Ends an import at a module's own first check, which would recur."""
    if _loading:
        raise _ReachedACheck
    _scripts.note_check()


def calling_module() -> str:
    """Returns the name of the nearest module on the stack that is not ours."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(
        "tensorcheck."
    ):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__", "builtins"))


def import_file(name: str, file: str, as_main: bool = False) -> types.ModuleType:
    global _loading
    _loading = True
    try:
        # pytest makes up names whose packages do not exist.
        with contextlib.suppress(ImportError, ValueError):
            importlib.import_module(name.rpartition(".")[0])
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(
                "__main__" if as_main else name, file
            )
            if spec is None or spec.loader is None:
                raise Error(f"{file} is not a Python module")
            sys.modules[name] = importlib.util.module_from_spec(spec)
            if as_main:
                sys.modules["__main__"] = sys.modules[name]
            try:
                with contextlib.suppress(_ReachedACheck):
                    spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]  # As `import` does, so that it fails again.
                raise
        return sys.modules[name]
    finally:
        _loading = False


def _can_copy(value: object) -> bool:
    try:
        _Packer(io.BytesIO(), None).dump(value)
    except Exception:  # noqa: BLE001
        return False
    return True


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Refers by name to those of a module's globals that are better made anew."""

    def __init__(
        self,
        stream: io.BytesIO,
        home: types.ModuleType | None,
        is_last_try: bool = False,
    ) -> None:
        super().__init__(stream)
        has_file = getattr(home, "__file__", None) is not None
        own = vars(home) if has_file else {}
        self.names = {id(value): name for name, value in own.items()}
        for name, value in own.items():
            # Our decorator has taken the name of the function below it.
            if type(value) is types.FunctionType and hasattr(value, "_tensorcheck"):
                function = vars(value)["function"]
                if is_compiled(function) or (is_last_try and not _can_copy(function)):
                    self.names.setdefault(id(function), f"{name}.function")
        # A script would repeat its work, so it is run again only if it must be.
        self.is_script = own.get("__name__") == "__main__"
        self.is_last_try = is_last_try
        self.named: dict[str, object] = {}

    def reducer_override(self, value: object) -> Any:
        # cloudpickle drops the file's name, which tracebacks and Triton need.
        if isinstance(value, types.CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, ctypes.CDLL):
            raise pickle.PicklingError("a loaded library cannot be copied")
        # cloudpickle knows no subclass of module, such as PyTorch's settings.
        if (
            isinstance(value, types.ModuleType)
            and type(value) is not types.ModuleType
            and sys.modules.get(value.__name__) is value
        ):
            return importlib.import_module, (value.__name__,)
        reduced = super().reducer_override(value)
        is_by_name = reduced is NotImplemented and isinstance(value, types.FunctionType)
        if is_compiled(value) and not is_by_name:
            raise pickle.PicklingError("a compiled function cannot be copied")
        return reduced

    def persistent_id(self, value: object) -> str | None:
        name = self.names.get(id(value))
        if name is None or isinstance(value, types.ModuleType):
            return None
        if not self._is_made_anew(value):
            return None
        self.named[name] = value
        return name

    def _is_made_anew(self, value: object) -> bool:
        if is_compiled(value) or (callable(value) and not self.is_script):
            return True
        # One that only refers to such globals can still be copied.
        if isinstance(value, (types.FunctionType, type)) and not self.is_last_try:
            return False
        return not _can_copy(value)


@dataclass(frozen=True)
class PickledKernel:
    module: str
    file: str | None
    contents: bytes
    as_main: bool  # Whether a script must be run with its `__main__` block.
    names_globals: bool

    @property
    def home(self) -> tuple[object, ...]:
        """Kernels for which this is equal import the same."""
        is_imported = self.module != "__main__" or self.names_globals
        return self.module, self.file, self.as_main, is_imported

    @staticmethod
    def of(value: object, module: str, caller: str) -> "PickledKernel":
        """What cannot be copied may be a global of either module, or of the script."""
        errors = []
        for name in dict.fromkeys([module, caller, "__main__"]):
            home = sys.modules.get(name)
            for is_last_try in (False, True):
                stream = io.BytesIO()
                packer = _Packer(stream, home, is_last_try)
                try:
                    packer.dump(value)
                except Exception as error:  # noqa: BLE001
                    errors.append(error)
                    continue
                file = getattr(home, "__file__", None)
                as_main = packer.is_script and _scripts.needs_main(packer.named)
                return PickledKernel(
                    name, file, stream.getvalue(), as_main, bool(packer.named)
                )
        raise Error(
            f"the kernel cannot be sent to a worker: {errors[0]}. Make what it uses "
            "a global of a module or a script that is in a file, or create that in "
            "the kernel"
        ) from errors[0]

    def open(self) -> Any:
        name = SCRIPT_NAME if self.module == "__main__" else self.module
        file, as_main = self.file or "", self.as_main
        # For what its import sets up, too.
        if file and name != SCRIPT_NAME:
            import_file(name, file)

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, global_name: str) -> Any:
                home = import_file(name, file, as_main)
                try:
                    return operator.attrgetter(global_name)(home)
                except AttributeError:
                    raise Error(
                        f"{global_name} cannot be copied, and {file} does not make it "
                        "before its first check. Make it earlier, or in the kernel"
                    ) from None

        return Unpacker(io.BytesIO(self.contents)).load()


def copy_without_import(value: object, modules: set[str]) -> bytes:
    """For a supervisor, which forks, and so must import no module of the user's."""
    known = cloudpickle.list_registry_pickle_by_value()
    added = [sys.modules[name] for name in modules - known if name in sys.modules]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise Error(f"an op's reference cannot be pickled: {error}") from error
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
