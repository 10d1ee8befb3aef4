"""Checks on arguments, for mistakes that protobuf would report without naming anything."""


def require_text(value: object, what: str) -> None:
    """None passes, as protobuf takes it for a field that is not set."""
    if not (isinstance(value, str) or value is None):
        raise TypeError(f"{what} is text, not {type(value).__name__}. Convert it with `str`.")


def require_several(values: object, what: str) -> None:
    """Text can be iterated too, and would be taken apart."""
    if isinstance(values, str | bytes):
        raise TypeError(f"{what} is a list, not one {type(values).__name__}.")
