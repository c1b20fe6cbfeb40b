"""Runs the workspace's Python, which a live model may have written, without giving it the machine.

Only a small part of the language is let through. It has no way to name anything outside the
workspace: no library, no `open`, and no attribute but the plain methods of str, list, dict and
set. Every value is weighed as it is computed, so that a run can neither hang nor fill the memory.
"""

import ast
import builtins
import operator
import re
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType, SimpleNamespace
from typing import Any

MAX_SIZE = 5_000  # of one value, in characters and items
MAX_WORK = 2_000_000  # the sizes of all the values that one test computes

SYNTAX = """Module FunctionDef Lambda arguments arg Return Assign AugAssign For If Break Continue
Pass Raise Assert With withitem ImportFrom alias Expr Call keyword Name Constant Attribute Subscript
Slice List Tuple Dict Set ListComp SetComp DictComp GeneratorExp comprehension IfExp JoinedStr
FormattedValue BoolOp And Or UnaryOp Not USub BinOp Add Sub Mult Div FloorDiv Mod Compare Eq NotEq
Lt LtE Gt GtE Is IsNot In NotIn Load Store""".split()  # noqa: SIM905
METHODS = """add append clear copy count discard endswith get index insert isalpha isdigit
items join keys lower lstrip pop remove replace reverse rstrip setdefault sort split splitlines
startswith strip title update upper values""".split()  # noqa: SIM905
BUILTINS = """abs all any bool dict divmod float int isinstance len list max min range
set sorted str sum tuple AssertionError IndexError KeyError TypeError ValueError
ZeroDivisionError""".split()  # noqa: SIM905

_COLLECTIONS = (list, tuple, set, KeysView, ValuesView, ItemsView)


class NotAllowed(BaseException):
    """The code went outside the subset or over a limit. `raises` cannot catch this."""


class Sandbox:
    """Imports modules through `read`, which gives a relative path's text or None."""

    def __init__(self, read: Callable[[str], str | None]) -> None:
        self.work = 0
        self._read = read
        self._modules: dict[str, dict[str, Any]] = {"pytest.py": {"raises": _raises}}
        self._builtins = {name: getattr(builtins, name) for name in BUILTINS} | {
            "round": lambda number, digits=None: round(number, digits and max(digits, -20)),
            # As lists, because what a chain of iterators holds cannot be weighed.
            "enumerate": lambda items, start=0: list(enumerate(items, start)),
            "reversed": lambda items: list(reversed(items)),
            "zip": lambda *columns, strict=False: list(zip(*columns, strict=strict)),
            "__import__": self._import,
            "__weigh": self._weigh,
            "__Mult": self._multiply,
            "__Mod": _remainder,
            "__equal": _equal,
        }

    def load(self, path: str) -> dict[str, Any]:
        """Run a module, once, and return its names."""
        if path not in self._modules:
            source = self._read(path)
            if source is None:
                raise ImportError(f"{path} is not in the project, and libraries cannot be used")
            names: dict[str, Any] = {"__builtins__": self._builtins}
            exec(_compiled(source, path), names)
            self._modules[path] = names
        return self._modules[path]

    def _import(self, module: str, _globals: Any, _locals: Any, wanted: Any, _level: int) -> Any:
        names = self.load(module.replace(".", "/") + ".py")
        if missing := [name for name in wanted if name not in names]:
            raise ImportError(f"cannot import name {missing[0]!r} from {module!r}")
        return SimpleNamespace(**{name: names[name] for name in wanted})

    def _weigh(self, value: Any) -> Any:
        self.work += _size(value)
        if self.work > MAX_WORK:
            raise NotAllowed("the test does too much work")
        return value

    def _multiply(self, left: Any, right: Any) -> Any:
        for items, times in ((left, right), (right, left)):
            if isinstance(items, (str, bytes, list, tuple)) and isinstance(times, int):
                _size(range(len(items) * times))  # refuse it before it is built
        return operator.mul(left, right)


def _size(value: Any) -> int:
    size, waiting = 0, [value]
    while waiting and size <= MAX_SIZE:
        value = waiting.pop()
        size += 1
        if isinstance(value, (str, bytes)):
            size += len(value)
        elif isinstance(value, int):
            size += value.bit_length() // 8
        elif isinstance(value, dict):
            waiting += [*value, *value.values()]
        elif isinstance(value, _COLLECTIONS):
            waiting += value
        elif isinstance(value, range):
            size += len(value[:MAX_SIZE])
        elif isinstance(value, BaseException):
            waiting += value.args
    if size > MAX_SIZE:
        raise NotAllowed(f"a value holds over {MAX_SIZE:,} characters and items")
    return size


def _remainder(left: Any, right: Any) -> Any:
    if not isinstance(left, (int, float)):
        raise NotAllowed("% works on numbers only; use an f-string")
    return left % right


def _equal(left: Any, right: Any) -> bool:
    if left != right:
        raise AssertionError(f"assert {left!r} == {right!r}")
    return True


@contextmanager
def _raises(expected: type[Exception]) -> Iterator[None]:
    try:
        yield
    except expected:
        return
    raise AssertionError(f"did not raise {expected.__name__}")


@lru_cache(maxsize=256)
def _compiled(source: str, path: str) -> CodeType:
    tree = ast.parse(source, path)
    for node in ast.walk(tree):
        if refused := _refusal(node):
            raise NotAllowed(f"{path} uses {refused}, which the test runner does not support")
    tree = ast.fix_missing_locations(_Guards().visit(tree))
    return compile(tree, path, "exec", dont_inherit=True, optimize=0)


def _refusal(node: ast.AST) -> str:
    if type(node).__name__ not in SYNTAX:
        return type(node).__name__
    names = [getattr(node, key, None) for key in ("id", "name", "asname", "arg")]
    match node:
        case _ if any(name and name.startswith(("__", "*")) for name in names):
            return "a name that starts with __ or *"
        case ast.Attribute(attr=name, ctx=use) if name not in METHODS or isinstance(use, ast.Store):
            return f"the attribute .{name}"
        case ast.AugAssign(op=op) if not isinstance(op, (ast.Add, ast.Sub)):
            return "an assignment operator other than += and -="
        case ast.ImportFrom(module=module, level=level) if level or module == "__future__":
            return "a relative or __future__ import"
        case ast.FormattedValue(format_spec=ast.JoinedStr() as spec) if re.search(
            r"\{|\d{3}", ast.unparse(spec)
        ):
            return "a format width that is computed or over 99"
    return ""


class _Guards(ast.NodeTransformer):
    """Rewrites `a * b` as `__weigh(__Mult(__weigh(a), __weigh(b)))`, and so on."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.JoinedStr):  # its parts have to stay as they are
            for part in node.values:
                if isinstance(part, ast.FormattedValue):
                    part.value = self.visit(part.value)
            return _call("__weigh", node, node)
        match node:
            case ast.Assert(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right])):
                node.test = _call("__equal", node, left, right)  # so that a failure shows both
        match node := self.generic_visit(node):
            case ast.BinOp(left=left, op=ast.Mult() | ast.Mod() as op, right=right):
                return _call("__weigh", node, _call(f"__{type(op).__name__}", node, left, right))
            case ast.Slice() | ast.expr(ctx=ast.Store()):  # type: ignore[misc]
                return node
            case ast.expr():
                return _call("__weigh", node, node)
        return node


def _call(name: str, at: ast.AST, *arguments: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), at)
