"""Loads the scripts in lua/, with the libraries they include spliced in.

Redis runs all of a script's definitions anew at each call, which for a lone call is most of its cost.
So a script gets only the functions that it can reach, in scopes that are short.
"""

import functools
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent.parent / "lua"
_INCLUDE = re.compile(r"^--@include (\w+)$", re.MULTILINE)
# See `on_demand` in lua/lib/call.lua.
_ON_DEMAND = re.compile(r"^--@on_demand (\w+)(\n.*)", re.MULTILINE | re.DOTALL)
_WRAPPED = r"on_demand(\1, function()\2end)\n"
_COMMENT = re.compile(r"^ *--(?!@).*\n", re.MULTILINE)
_FUNCTION_OR_LINE = re.compile(r"(?:local )?function ([\w.]+)\(.*\n(?:(?:\n* .*\n)+end\n)?|.*\n")
_NAME, _MEMBER = re.compile(r"\w+"), re.compile(r"(?=(?:\b(\w+)|[)\]])(?:\.(\w+)|\[))")
# For each function that it defines, Lua searches the variables of the scope one by one.
_FILES_IN_A_SCOPE = 8


@dataclass(frozen=True, eq=False)
class Script:
    name: str
    source: str
    sha: str
    writes: bool


class _Piece(NamedTuple):
    defines: str | None
    text: str


@functools.cache
def load(name: str, prelude: str = "") -> Script:
    """`prelude` names a library that goes before the script."""
    pieces = [_pieces(text) for text in files(name, prelude)]
    used = _reachable([piece for file in pieces for piece in file])
    texts = ["".join(text for defines, text in file if defines in used) for file in pieces]
    scopes = ["".join(texts[at : at + _FILES_IN_A_SCOPE]) for at in range(0, len(texts), _FILES_IN_A_SCOPE)]
    source = "return (function()\n".join(scopes) + "end)()\n" * (len(scopes) - 1)
    sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
    return Script(name, source, sha, writes=not name.startswith("read/"))


def files(name: str, prelude: str = "") -> list[str]:
    """The script's code, with that of each library where it is first included."""
    included: set[str] = set()

    def texts(name: str) -> Iterator[str]:
        if name not in included:
            included.add(name)
            text = (_FOLDER / f"{name}.lua").read_text()
            # Code, a library's name, code, and so on.
            parts = _INCLUDE.split(_COMMENT.sub("", _ON_DEMAND.sub(_WRAPPED, text)))
            for code, library in zip_longest(parts[::2], parts[1::2]):
                if code.strip():
                    yield code
                if library:
                    yield from texts(f"lib/{library}")

    return [*(texts(f"lib/{prelude}") if prelude else ()), *texts(name)]


def _pieces(text: str) -> list[_Piece]:
    return [_Piece(found[1], found[0]) for found in _FUNCTION_OR_LINE.finditer(text)]


def _reachable(pieces: list[_Piece]) -> set[str | None]:
    """The names that the lines outside functions mention, and so on through the functions that they name."""
    code: dict[str | None, str] = {}
    for defines, text in pieces:
        code[defines] = code.get(defines, "") + text
    members = {name: name.split(".") for name in code if name and "." in name}
    libraries = {library for library, _ in members.values()}
    found: set[str | None] = set()
    new: set[str | None] = {None}
    while new:
        found |= new
        text = "".join(code[name] for name in new)
        # `other.name` may be in any library, and `library[key]` may have any name.
        asked = {(left if left in libraries else "", right) for left, right in set(_MEMBER.findall(text))}
        new = code.keys() & _NAME.findall(text)
        new |= {
            name
            for name, (left, right) in members.items()
            if asked & {(left, right), ("", right), (left, "")}
        }
        new -= found
    return found
