"""What pydantic finds wrong with a setting or a key."""

from pydantic import ValidationError


def field_errors(error: ValidationError) -> list[tuple[str, str]]:
    """Each fault's field, if it has one, and message."""
    return [
        (str(each["loc"][0]) if each["loc"] else "", each["msg"].removeprefix("Value error, "))
        for each in error.errors()
    ]
