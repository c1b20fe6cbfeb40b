"""JSON values that cannot be edited.

Requests share their older messages with the log, because copying a long history on every turn
would cost ten times the turn. Freezing makes that sharing safe.
"""

from math import isfinite
from typing import Any, NoReturn

from ctxlab.core.errors import InvalidMessage

Json = dict[str, Any]


def _refuse(*_args: Any, **_kwargs: Any) -> NoReturn:
    raise TypeError("This is shared with the session's log; edit a copy.deepcopy() of it.")


class FrozenDict(dict[str, Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a copy belongs to whoever made it, so it is a plain dict


class FrozenList(list[Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def freeze(value: Any) -> Any:
    """A frozen copy of a JSON value. Objects of the anthropic SDK count as their JSON."""
    if isinstance(value, str):
        return well_formed(value)
    if value is None or isinstance(value, (FrozenDict, FrozenList, int)):
        return value
    if isinstance(value, float):
        return value if isfinite(value) else None  # JSON has no NaN
    if isinstance(value, dict):
        return FrozenDict({well_formed(str(key)): freeze(item) for key, item in value.items()})
    if isinstance(value, (list, tuple)):
        return FrozenList([freeze(item) for item in value])
    if hasattr(value, "model_dump"):
        local = getattr(value, "__api_exclude__", None)  # fields that the SDK adds for its caller
        return freeze(  # as the SDK sends it: a citation's title must be there even when it is null
            value.model_dump(
                mode="json", by_alias=True, exclude_unset=True, exclude=local, warnings=False
            )
        )
    raise InvalidMessage(f"A message must be JSON, but this one holds a {type(value).__name__}.")


def thaw(value: Any) -> Any:
    """An editable copy of a JSON value."""
    if isinstance(value, dict):
        return {key: thaw(item) for key, item in value.items()}
    if isinstance(value, list):
        return [thaw(item) for item in value]
    return value


def well_formed(text: str) -> str:
    """Replace lone surrogates, which can be neither sent nor saved as UTF-8."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
