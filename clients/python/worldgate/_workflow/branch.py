"""Each task counts its own operations, so that their keys do not depend on how the tasks take turns."""

import hashlib

_LONGEST_PATH = 64


class Branch:
    __slots__ = ("_forks", "_uses", "path")

    def __init__(self, path: str = "") -> None:
        self.path = path
        self._forks = 0
        self._uses: dict[tuple[str, str], int] = {}

    def fork(self) -> "Branch":
        self._forks += 1
        path = f"{self.path}{self._forks}."
        if len(path) > _LONGEST_PATH:
            path = f"{hashlib.sha256(path.encode()).hexdigest()[:16]}."
        return Branch(path)

    def key(self, kind: str, name: str) -> str:
        use = self._uses[kind, name] = self._uses.get((kind, name), 0) + 1
        return f"{name}#{self.path}{use}"
