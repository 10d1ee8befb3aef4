"""What a credential allows."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

DEFAULT_NAMESPACE = "default"
ANY_NAMESPACE = "*"
NAMESPACE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
NAMESPACE_RULE = "1 to 64 ASCII letters, digits, '.', '_' or '-', starting with a letter or digit"


@dataclass(frozen=True, slots=True)
class Principal:
    """The holder of a valid credential."""

    scopes: Collection[str]
    """Any of `read`, `write`, `work` and `admin`."""
    namespaces: Collection[str] = (DEFAULT_NAMESPACE,)
    """Their names, or `*` for all."""
    expires_at: float = math.inf
    """In seconds since the epoch. Open streams end then."""

    def __post_init__(self) -> None:
        # A bare string is a collection too, and `in` would match any part of it.
        if isinstance(self.scopes, str) or isinstance(self.namespaces, str):
            raise TypeError("scopes and namespaces must be collections of names, not strings")
