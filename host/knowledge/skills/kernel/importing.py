"""Inside a kernel: makes each skill's package importable, without putting anything else of its folder on the path."""

import importlib
import inspect
import sys
from collections.abc import Mapping
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any


class SkillModule(ModuleType):
    async def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """`await my_skill(...)` calls its `run`, whether or not that is a coroutine."""
        result = self.run(*arguments, **keywords)
        return await result if inspect.isawaitable(result) else result


class _Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return SkillModule(spec.name)


class SkillFinder(MetaPathFinder):
    """Goes last among the finders, so that no skill can stand in for an installed module."""

    def __init__(self) -> None:
        self._packages: Mapping[str, str] = {}
        self._imported: dict[str, object] = {}

    def offer(self, packages: Mapping[str, str]) -> None:
        """Take the folder of each package by its name, and forget the modules of those whose code has changed."""
        self._packages = packages
        for name, version in list(self._imported.items()):
            if name not in packages or version != _version(packages[name]):
                del self._imported[name]
                for module in [module for module in sys.modules if module.partition(".")[0] == name]:
                    del sys.modules[module]
                importlib.invalidate_caches()
                print(f"The code of {name} has changed; its next import starts afresh.")

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if fullname not in self._packages:
            return None
        self._imported[fullname] = _version(self._packages[fullname])
        file = str(Path(self._packages[fullname], "__init__.py"))
        return spec_from_file_location(fullname, file, loader=_Loader(fullname, file))

    def start(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """What its `run` returns, which may yet have to be awaited."""
        taken = ImportError(f"another Python module is named {name}; rename the skill and its package")
        if name in sys.stdlib_module_names:  # some of those act on being imported
            raise taken
        module = importlib.import_module(name)
        if not isinstance(module, SkillModule):
            raise taken
        if not callable(run := getattr(module, "run", None)):
            raise AttributeError(f"{module.__file__} has no function `run`; add one")
        try:
            inspect.signature(run).bind(**arguments)
        except TypeError as error:
            raise TypeError(f"{error}; it takes {inspect.signature(run)}") from None
        return run(**arguments)


def _version(package: str) -> object:
    return package, {file: file.stat().st_ctime_ns for file in Path(package).rglob("*.py") if file.exists()}
