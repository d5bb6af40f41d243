"""Each option is defined once, for the command line, job files, Python and the Resolve dialog alike."""

import difflib
from typing import Any, ClassVar, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from otio_filmgpt.core.errors import FilmGPTError


def option(default: Any, description: str, metavar: str | None = None, **limits: Any) -> Any:
    """A field. `...` as the default makes it required, and `metavar` is its placeholder in help."""
    return Field(
        default,
        description=description,
        json_schema_extra={"metavar": metavar} if metavar else None,
        **limits,
    )


class Options(BaseModel):
    """The class's name in lower case names the command, and its docstring is the command's help."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    arguments: ClassVar[tuple[str, ...]] = ()  # the fields that the command line takes by position

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """Build from what a user typed, with errors in their words."""
        try:
            return cls.model_validate({str(key).replace("-", "_"): value for key, value in values.items()})
        except ValidationError as error:
            raise FilmGPTError("\n".join(cls._explain(problem) for problem in error.errors())) from error

    @classmethod
    def _explain(cls, problem: Any) -> str:
        name = str(problem["loc"][0]) if problem["loc"] else ""
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            nearest = difflib.get_close_matches(name, cls.model_fields, n=1, cutoff=0)[0]
            message = f"there is no such option. Did you mean {nearest.replace('_', '-')}?"
        return f"{name.replace('_', '-')}: {message}" if name else message


def choices(annotation: object) -> str:
    """`a|b` for a Literal, optional or not."""
    words = (part if isinstance(part, str) else choices(part) for part in get_args(annotation))
    return "|".join(filter(None, words))
