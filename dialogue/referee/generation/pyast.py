"""Builds Python as syntax trees.

Templates are our own constants and identifiers are numbered, so a spec's names and text only ever
enter the code as data.
"""

import ast
from collections.abc import Iterable
from functools import cache
from typing import Any, cast

Code = list[ast.stmt]


def expression(template: str, **parts: ast.expr) -> ast.expr:
    """The template, with each of its upper-case names replaced by that part."""
    return cast(ast.expr, _fill(cast(ast.Expr, _parsed(template)[0]).value, parts))


def statements(template: str, **parts: ast.expr | Code) -> Code:
    """Like `expression`. A name that stands alone on a line may be replaced by statements."""
    return cast(Code, _fill(_parsed(template), parts))


def name(identifier: str) -> ast.expr:
    return ast.Name(identifier, ast.Load())


def slot(identifier: str) -> ast.expr:
    return ast.Attribute(name("self"), identifier, ast.Load())


def row(items: Iterable[ast.expr]) -> ast.expr:
    return ast.Tuple(list(items), ast.Load())


def call(function: ast.expr, *arguments: ast.expr) -> ast.expr:
    return ast.Call(function, list(arguments), [])


class Module:
    """Functions that are compiled together, and the objects that they refer to."""

    def __init__(self) -> None:
        self._globals: dict[str, Any] = {}
        self._names: dict[int, str] = {}
        self._body: Code = []

    def constant(self, value: object) -> ast.expr:
        if value is None or isinstance(value, bool | int | str):
            return ast.Constant(value)
        identifier = self._names.setdefault(id(value), f"k{len(self._names)}")
        self._globals[identifier] = value
        return name(identifier)

    def function(self, parameters: str, body: Code) -> str:
        (definition,) = statements(f"def f({parameters}): BODY", BODY=body)
        assert isinstance(definition, ast.FunctionDef)
        definition.name = f"f{len(self._body)}"
        self._body.append(definition)
        return definition.name

    def compile(self, function: str) -> Any:
        _locate(self._body)
        exec(compile(ast.Module(self._body, []), "<referee>", "exec"), self._globals)
        return self._globals[function]


@cache
def _parsed(template: str) -> Code:
    return ast.parse(template).body


def _locate(code: Code) -> None:
    """As `ast.fix_missing_locations`, which would go through a shared part once for each use."""
    stack: list[Any] = [code]
    while stack:
        if type(node := stack.pop()) is list:
            stack += node
        elif isinstance(node, ast.AST) and "lineno" not in (fields := vars(node)) and fields:
            stack += fields.values()
            fields["lineno"], fields["col_offset"] = 1, 0


def _fill(node: Any, parts: Any) -> Any:
    if isinstance(node, list):
        filled: list[Any] = []
        for item in node:
            part = (
                parts.get(item.value.id)
                if isinstance(item, ast.Expr) and isinstance(item.value, ast.Name)
                else None
            )
            filled += (part or _parsed("pass")) if isinstance(part, list) else [_fill(item, parts)]
        return filled
    if isinstance(node, ast.Name) and node.id in parts:
        return _target(parts[node.id]) if isinstance(node.ctx, ast.Store) else parts[node.id]
    if isinstance(node, ast.AST) and node._fields:
        return type(node)(*[_fill(getattr(node, field), parts) for field in node._fields])
    return node


def _target(node: Any) -> Any:
    fields = dict(ast.iter_fields(node), ctx=ast.Store())
    if isinstance(node, ast.Tuple):
        fields["elts"] = [_target(item) for item in node.elts]
    return type(node)(**fields)
