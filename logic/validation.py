"""Checking settings against a pydantic model, with one message that says what to mend."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ableloop.logic.errors import InputError
from ableloop.logic.secrets import redacted

_Model = TypeVar("_Model", bound=BaseModel)


def validated(
    model: type[_Model], values: Mapping[str, Any], source: str, unshown: Collection[str] = ()
) -> _Model:
    """The values of `unshown` fields are never repeated: they are secret, or too long."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = (_problem(found, model, unshown) for found in error.errors())
        raise InputError(f"{source}: {'; '.join(dict.fromkeys(problems))}") from None


def _problem(error: Mapping[str, Any], model: type[BaseModel], unshown: Collection[str]) -> str:
    name = ".".join(map(str, error["loc"]))
    field = model.model_fields.get(name.partition(".")[0])
    if field and field.description:  # a union's own errors would list every way that it failed
        return f"{name.partition('.')[0]}: give {field.description}"
    if error["type"] == "extra_forbidden":
        guess = get_close_matches(name, model.model_fields, 1)
        return f"{name} is not a setting" + (f". Did you mean {guess[0]}?" if guess else "")
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing" or not name or name in unshown:
        return f"{name}: {message}" if name else message
    return f"{name} is {redacted(repr(error['input']))[:60]}: {message}"
