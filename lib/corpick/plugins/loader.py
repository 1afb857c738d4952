"""An importer that runs the user's modules from their source text, on driver and executors alike.

Spark reuses its Python workers, and `sys.modules` caches a module for the life of a process. A
plain import would therefore return a module that has since been edited, or another project's.
"""

import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from pathlib import Path
from types import ModuleType

from corpick.errors import InputError
from corpick.plugins.sources import ModuleSource


class PluginLoader(SourceLoader):
    """Imports `sources`, the files of the class `name`, which has the form "module:Class"."""

    def __init__(self, name: str, sources: Sequence[ModuleSource]) -> None:
        self._name, self._sources = name, {source.module: source for source in sources}
        self._modules: dict[str, ModuleType] = {}

    def import_class(self, base: type, directory: Path) -> type:
        """Return the subclass of `base`. Error messages name the project's `directory`."""
        name, (module_name, class_name) = self._name, self._name.split(":")
        with self.activate_modules("as it was imported"):
            module = _try_import(module_name)
        if module is None:
            raise InputError(
                f"{name}: there is no module {module_name} in {directory} or on the Python path. "
                f"Put the class in {directory / module_name.replace('.', '/')}.py."
            )
        if (plugin_class := vars(module).get(class_name)) is None:
            location = getattr(module, "__file__", None) or module_name
            raise InputError(f"{name}: {location} has no class {class_name}.")
        if not (isinstance(plugin_class, type) and issubclass(plugin_class, base)):
            raise InputError(f"{name} must be a subclass of corpick.{base.__name__}.")
        if plugin_class.__module__ == "__main__":
            raise InputError(f"{name}: executors cannot import a script. Use a module instead.")
        if abstract_methods := getattr(plugin_class, "__abstractmethods__", None):
            raise InputError(f"{name} needs a method {min(abstract_methods)}.")
        return plugin_class

    @contextmanager
    def activate_modules(self, activity: str) -> Iterator[None]:
        """Make the modules importable, and wrap exceptions in an InputError naming `activity`."""
        shadowed_modules = self._pop_modules()
        sys.modules.update(self._modules)
        sys.meta_path.insert(0, self)
        try:
            yield
        except (Exception, SystemExit) as error:
            details = self._format_traceback(error)
            raise InputError(f"{self._name} failed {activity}:\n{details}") from None
        finally:
            sys.meta_path.remove(self)
            self._modules = self._pop_modules()
            sys.modules.update(shadowed_modules)

    def _pop_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self._sources if name in sys.modules}

    def _format_traceback(self, error: BaseException) -> str:
        """Format the traceback of `error` with only the frames of the user's packages."""
        packages = {name.partition(".")[0] for name in (self._name.split(":")[0], *self._sources)}
        user_frames = (
            (frame, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] in packages
        )
        lines = traceback.StackSummary.extract(user_frames).format()
        return "".join(lines + traceback.format_exception_only(error)).rstrip()

    # The importlib finder and loader protocols

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        return spec_from_loader(fullname, self) if fullname in self._sources else None

    def get_filename(self, fullname: str) -> str:
        return self._sources[fullname].path

    def get_data(self, path: str) -> bytes:
        for source in self._sources.values():
            if source.path == path:
                return source.text
        return Path(path).read_bytes()  # `pkgutil.get_data` requests data files


def _try_import(name: str) -> ModuleType | None:
    """Return the module `name`, or None if it is missing. A missing dependency still raises."""
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            return None
        raise
