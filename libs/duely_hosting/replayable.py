"""Whether a handler keeps its effects in steps, for a run that has begun none and so cannot show it.

A handler that is sure to reach `run.step` is run again from its start whenever it is resumed, so its code outside
steps is harmless to repeat. Its source is read for that. Whatever is not plain to see there counts as no.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

_MAY_NOT_RUN = (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.IfExp, ast.BoolOp)


@cache
def is_replayable(function: Callable[..., Any]) -> bool:
    try:
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except (OSError, TypeError, SyntaxError, ValueError):
        return False
    if not isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    parameters = [*definition.args.posonlyargs, *definition.args.args]
    return bool(parameters) and _reaches_step(definition.body, parameters[0].arg) is True


def _reaches_step(statements: Sequence[ast.stmt], run: str) -> bool | None:
    """False if the handler can end here after a call that is no step. None if it may go on without a step."""
    for statement in statements:
        if (reaches := _of_statement(statement, run)) is not None:
            return reaches
    return None


def _of_statement(statement: ast.stmt, run: str) -> bool | None:
    match statement:
        case ast.If(test=test) if _calls_step(test, run):
            return True
        case ast.If(body=body, orelse=other):
            if _reaches_step(body, run) and _reaches_step(other, run):
                return True
            without = [one for branch in (body, other) if not _reaches_step(branch, run) for one in branch]
            return False if _ends_after_call(without) else None
        case ast.With(body=body) | ast.AsyncWith(body=body) | ast.Try(body=body, handlers=[]):
            return _reaches_step(body, run)
        case ast.Try(body=body) | ast.For(body=body, orelse=[]) | ast.AsyncFor(body=body, orelse=[]):
            if _reaches_step(body, run):
                return True
        case ast.Expr() | ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Return():
            if _calls_step(statement, run):
                return True
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return None
    return False if _ends_after_call([statement]) else None


def _ends_after_call(statements: Sequence[ast.stmt]) -> bool:
    inside = [node for statement in statements for node in ast.walk(statement)]
    return any(isinstance(node, ast.Return) for node in inside) and any(isinstance(node, ast.Call) for node in inside)


def _calls_step(node: ast.AST, run: str) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="step")) if name == run:
            return True
    return not isinstance(node, _MAY_NOT_RUN) and any(_calls_step(child, run) for child in ast.iter_child_nodes(node))
