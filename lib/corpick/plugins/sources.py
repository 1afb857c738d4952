"""Finding the Python files of a user's module, without running any of them."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path


@dataclass(frozen=True)
class ModuleSource:
    module: str
    path: str
    text: bytes

    def normalise_code(self) -> str:
        """Return the code without comments and formatting, for a fingerprint."""
        tree = self._parse_ast()
        return ast.unparse(tree) if tree else repr(self.text)

    def iter_imports(self) -> Iterator[str]:
        """Yield every imported name that may be a module, including those in nested scopes."""
        is_package = Path(self.path).stem == "__init__"
        package = self.module if is_package else self.module.rpartition(".")[0]
        depth = len(_list_module_prefixes(package))
        for node in ast.walk(self._parse_ast() or ast.Pass()):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level <= depth:
                parent = resolve_name("." * node.level + (node.module or ""), package)
                yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))

    def _parse_ast(self) -> ast.Module | None:
        try:
            return ast.parse(self.text)
        except SyntaxError, ValueError:  # the import reports the error later
            return None


def find_module_sources(module: str, directory: Path) -> tuple[ModuleSource, ...]:
    """Return the file of `module`, in `directory` or on `sys.path`, and the local files it imports.

    An installed package yields none: it may have compiled parts, so each executor must install it.
    """
    roots = (Path(entry).absolute() for entry in (str(directory), *sys.path))
    root = next((path for path in roots if _find_module_file(module, path)), None)
    if root is None:
        return ()
    sources: dict[str, ModuleSource] = {}
    pending_modules = [module]
    while pending_modules:
        if not _find_module_file(name := pending_modules.pop(), root) or _is_installed(name, root):
            continue
        for prefix in set(_list_module_prefixes(name)) - set(sources):
            sources[prefix] = _read_source(prefix, root)
            pending_modules += sources[prefix].iter_imports()
    return tuple(sources[name] for name in sorted(sources))


def _read_source(module: str, root: Path) -> ModuleSource:
    """Read `module` under `root`. A package without `__init__.py` gets an empty source."""
    if path := _find_module_file(module, root):
        return ModuleSource(module, str(path), path.read_bytes())
    return ModuleSource(module, str(root.joinpath(*module.split("."), "__init__.py")), b"")


def _find_module_file(module: str, root: Path) -> Path | None:
    stem = root.joinpath(*module.split("."))
    return next(filter(Path.is_file, [stem / "__init__.py", Path(f"{stem}.py")]), None)


def _is_installed(module: str, root: Path) -> bool:
    """Whether `module` belongs to Python, corpick or an installed package, and is not sent."""
    is_reserved = module.partition(".")[0] in (*sys.stdlib_module_names, "corpick")
    return is_reserved or any(root.glob("*.dist-info"))


def _list_module_prefixes(module: str) -> list[str]:
    """Return `a`, `a.b` and `a.b.c` for `a.b.c`."""
    parts = module.split(".") if module else []
    return [".".join(parts[: end + 1]) for end in range(len(parts))]
