"""An instance of the user's class, named as "module:Class", on the driver and on executors."""

import inspect
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from corpick.errors import InputError
from corpick.plugins.loader import PluginLoader
from corpick.plugins.sources import ModuleSource, find_module_sources


@dataclass(frozen=True)
class Plugin[T]:
    """The user's instance with its source files, without which it cannot be unpickled."""

    name: str
    sources: tuple[ModuleSource, ...]
    version: str
    state: bytes | Path = b""
    """The pickled instance, or the path of a pickle file with a content hash in its name."""
    loaded: tuple[PluginLoader, T] | None = field(default=None, compare=False)
    """The live instance and its loader. It is not pickled: executors load `state` instead."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Plugin, (self.name, self.sources, self.version, self.state)


def load_plugin(
    name: str, base: type, directory: Path, options: Mapping[str, Any], options_label: str
) -> Plugin[Any]:
    """Import the subclass `name` of `base` from `directory`, and construct it with `options`.

    `options_label` starts the error message if the constructor does not accept the options.
    """
    sources = find_module_sources(name.partition(":")[0], directory)
    loader = PluginLoader(name, sources)
    plugin_class = loader.import_class(base, directory)
    try:
        (signature := inspect.signature(plugin_class)).bind(**options)
    except TypeError as error:
        raise InputError(f"{options_label} do not match {name}{signature}: {error}.") from None
    with loader.activate_modules("in its constructor"):
        instance = plugin_class(**deepcopy(options))
    return Plugin(name, sources, str(instance.version), loaded=(loader, instance))


def get_instance[T](component: T | Plugin[T]) -> T:
    """Return the instance in `component` if it is a `Plugin`, or else `component` itself."""
    return _load_instance(component)[1] if isinstance(component, Plugin) else component


def get_class_name(component: object) -> str:
    """Return the class name of the rule or ranker `component`, for error messages."""
    return component.name if isinstance(component, Plugin) else type(component).__name__


@contextmanager
def activate_instance[T](component: T | Plugin[T], activity: str) -> Iterator[T]:
    """Yield the instance of `component`. A `Plugin`'s exception is reported with `activity`."""
    loader = _load_instance(component)[0] if isinstance(component, Plugin) else None
    with loader.activate_modules(activity) if loader else nullcontext():
        yield get_instance(component)


def pickle_instance(component: object) -> bytes:
    """Return the pickled instance of `component`, as a value for `Plugin.state`."""
    with activate_instance(component, "as it was pickled, to be sent to the executors") as instance:
        return pickle.dumps(instance)


def _load_instance[T](plugin: Plugin[T]) -> tuple[PluginLoader, T]:
    return plugin.loaded or _unpickle_instance(plugin)


@lru_cache(16)
def _unpickle_instance(plugin: Plugin[Any]) -> tuple[PluginLoader, Any]:
    """Unpickle `plugin.state`. Cached, so a worker reuses the instance and its models."""
    loader = PluginLoader(plugin.name, plugin.sources)
    data = plugin.state if isinstance(plugin.state, bytes) else plugin.state.read_bytes()
    activity = "as an executor loaded it. All that it imports must be installed there"
    with loader.activate_modules(activity):
        instance = pickle.loads(data)
    if str(instance.version) != plugin.version:
        raise InputError(
            f"{plugin.name} has version {plugin.version} on the driver, and {instance.version} on "
            "an executor. Install the same package on both, and start Spark again."
        )
    return loader, instance
