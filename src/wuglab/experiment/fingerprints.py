"""Digests of all that determines a result, so that a stored one is reused only if it is right."""

import ast
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib import import_module
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

PACKAGE = Path(__file__).parent.parent
PRESENTATION = {"api", "audit", "results", "cli"}  # code that cannot change a stored value
LIBRARIES = ("numpy", "scipy", "numba", "jax", "optax")


def digest(*parts: Any) -> str:
    return blake2b(json.dumps(parts, default=repr).encode(), digest_size=12).hexdigest()


def _sources(paths: list[Path]) -> str:
    # Line ends are left out, so that a checkout on Windows is the same code.
    return digest([blake2b(p.read_bytes().replace(b"\r", b"")).hexdigest() for p in sorted(paths)])


@cache
def own_code() -> str:
    """wuglab's own source, and the versions of the libraries that do its arithmetic."""
    paths = [
        p for p in PACKAGE.rglob("*.py") if p.relative_to(PACKAGE).parts[0] not in PRESENTATION
    ]
    return digest(_sources(paths), [version(library) for library in LIBRARIES])


def plugin_code(learner: type) -> str:
    """A learner's module, the user's own modules that it draws on, and other libraries' versions.

    A class made in a notebook, a script or a function can depend on anything that ran before it.
    It gets a new digest each time, so its results are never reused.
    """
    if learner.__module__.startswith("wuglab."):
        return ""
    module = sys.modules.get(learner.__module__)
    improvised = learner.__module__ == "__main__" or "<locals>" in learner.__qualname__
    if improvised or module is None or not getattr(module, "__file__", None):
        return uuid4().hex
    home = module.__name__.partition(".")[0]
    modules, versions = [module], {}
    for name in (name for found in modules for name in _imports(found)):
        top = name.partition(".")[0]
        if top in ("wuglab", *sys.stdlib_module_names):
            continue
        # A method may import something only once it runs, so what is loaded is no guide.
        with suppress(ImportError, ValueError):
            origin = Path(getattr(find_spec(top), "origin", None) or "")
            if top != home and {"site-packages", "dist-packages"} & set(origin.parts):
                versions[top] = [version(owner) for owner in _distributions().get(top, [])]
            elif (used := import_module(name)) not in modules and getattr(used, "__file__", None):
                modules.append(used)
    # A file may have been edited since it was imported, so what is loaded counts as well.
    loaded = [_loaded(vars(module), module.__name__) for module in modules]
    return digest(
        _sources([Path(str(m.__file__)) for m in modules]), loaded, sorted(versions.items())
    )


_distributions = cache(packages_distributions)


def _imports(module: ModuleType) -> Iterator[str]:
    path = Path(str(module.__file__))
    for node in ast.walk(ast.parse(path.read_bytes() if path.suffix == ".py" else "")):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _loaded(value: Any, home: str, depth: int = 6) -> Any:
    """The code and constants in `value`, as far as they were defined in the module `home`."""
    parts: Any = None
    if isinstance(value, CodeType):
        parts = value.co_code.hex(), value.co_names, *value.co_consts
    elif isinstance(value, FunctionType) and value.__module__ == home:
        parts = value.__code__, value.__defaults__
    elif isinstance(value, type) and value.__module__ == home:
        return _loaded(vars(value), home, depth)
    elif isinstance(value, Mapping):
        parts = [part for name, part in value.items() if not str(name).startswith("__")]
    elif isinstance(value, tuple | list):
        parts = value
    if parts is not None and depth:
        return [_loaded(part, home, depth - 1) for part in parts]
    return value if isinstance(value, str | int | float) else None
