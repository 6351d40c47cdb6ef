"""Jinja's sandbox, fitted to JSON. Null becomes NULL wherever a value is read, and `as_text` makes every text."""

from collections.abc import Callable
from functools import partial
from types import BuiltinMethodType
from typing import Any

from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedFormatter

from host.routes import filters, values
from host.routes.values import Method, Missing, as_text, is_blank, nullable


class _Compiler(CodeGenerator):
    """Jinja has no other hook for a variable, such as a loop's, or for `~`."""

    def visit_Name(self, node: nodes.Name, frame: Frame) -> None:
        is_read = node.ctx == "load"
        self.write("environment.nullable(" if is_read else "")
        super().visit_Name(node, frame)
        self.write(")" if is_read else "")

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        self.write("''.join(map(environment.finalize, ")
        self.visit(nodes.List(node.nodes), frame)
        self.write("))")


class _Formatter(SandboxedFormatter):
    def format_field(self, value: Any, format_spec: str) -> Any:
        if is_blank(value):
            return ""
        return format(value if type(value) in (int, float) else as_text(value), format_spec)


class Sandbox(ImmutableSandboxedEnvironment):
    code_generator_class = _Compiler
    intercepted_binops = frozenset("+%")
    nullable = staticmethod(nullable)

    def __init__(self) -> None:
        super().__init__(undefined=Missing, finalize=as_text)
        self.binop_table |= {"+": values.add, "%": values.modulo}
        filters.install(self)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """`payload.items` means the field of that name, not the method."""
        if isinstance(obj, dict) and attribute in obj:
            return nullable(obj[attribute])
        return self._read(super().getattr(obj, attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self._read(super().getitem(obj, argument))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return nullable(super().call(context, function, *args, **kwargs))

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        sandboxed = super().wrap_str_format(value)
        if sandboxed and value.__name__ == "format":
            sandboxed = partial(_Formatter(self).format, value.__self__)
        return Method(sandboxed) if sandboxed else None

    def _read(self, value: object) -> object:
        if not isinstance(value, BuiltinMethodType):
            return nullable(value)
        if not isinstance(value.__self__, str):
            return Method(value)
        if value.__name__ == "join":
            return Method(lambda items: value(map(as_text, items)))
        return Method(lambda *args, **kwargs: value(*("" if is_blank(arg) else arg for arg in args), **kwargs))
