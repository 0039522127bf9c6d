"""The error that users can act on, and the means to say where it arose."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError


class InputError(ValueError):
    """A file, a setting or a request is wrong. The message names the cause and the fix."""


@contextmanager
def located(where: object) -> Iterator[None]:
    """Turn any failure to read or validate into an `InputError` that starts with `where`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except ValidationError as error:
        raise InputError(f"{where}: {_first_problem(error)}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{where}: not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{where}: {error.strerror or error}") from None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "unknown key. Check its spelling."
    elif problem["type"] == "missing":
        message = "missing. Add it."
    elif isinstance(problem["input"], str | int | float):
        message += f" (got {problem['input']!r:.40})"
    return f"{field}: {message}" if field else message
