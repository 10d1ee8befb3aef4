"""Seals and opens values with AES-256-GCM.

One key is safe for only 2**32 random nonces, which a busy gateway would use up in days. So values are sealed
under keys that are derived from the operator's with a random salt, and the salt changes long before that.
"""

import functools
import hmac
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pydantic import SecretStr

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.settings.at_rest import parse_key
from worldgate_server.store.codec.wrapped import NONCE_BYTES, PLAIN, SALT_BYTES, SEALED

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_USES_OF_A_SALT = 1 << 28
_NONCES_AT_A_TIME = 32
_ID_AT = len(SEALED) + 1
LONGEST_HEAD = _ID_AT + 32
"""Enough of a form to tell which key sealed it."""


class Keys:
    """`context` is authenticated with a value, so that the value opens nowhere else."""

    def __init__(self, keys: Sequence[SecretStr]) -> None:
        self._secrets = dict(map(parse_key, keys))
        self.sealing_id = next(iter(self._secrets), "")
        self._current = SEALED + bytes([len(self.sealing_id)]) + self.sealing_id.encode()
        self._cipher_of = functools.lru_cache(maxsize=4096)(self._derive)
        self._head, self._uses_left = b"", 0

    def wrap(self, value: bytes, context: bytes, nonces: Iterator[bytes] | None = None) -> bytes:
        """SEALED or, without keys, PLAIN. Several values in a row can share their `new_nonces`."""
        if not self.sealing_id:
            return b"".join((PLAIN, value))
        if self._uses_left <= 0:
            self._head, self._uses_left = self._current + os.urandom(SALT_BYTES), _USES_OF_A_SALT
        self._uses_left -= 1
        head, nonce = self._head, next(nonces or new_nonces())
        return b"".join((head, nonce, self._cipher_of(head).encrypt(nonce, value, context)))

    def unwrap(self, form: bytes, context: bytes) -> bytes:
        """Whatever is neither SEALED nor PLAIN is a value as it is."""
        if not form.startswith(SEALED):
            return form.removeprefix(PLAIN)
        nonce_at = _ID_AT + form[len(SEALED)] + SALT_BYTES
        cipher, text_at = self._cipher_of(form[:nonce_at]), nonce_at + NONCE_BYTES
        try:
            return cipher.decrypt(form[nonce_at:text_at], memoryview(form)[text_at:], context)
        except Exception:
            problem = (
                "this gateway's key of that ID does not open it. The key differs, or the data is damaged"
            )
            raise _unopened(_id_in(form[:nonce_at]), problem) from None

    def is_current(self, form: bytes) -> bool:
        """Whether the first key has sealed it."""
        return form.startswith(self._current)

    def _derive(self, head: bytes) -> "AESGCM":
        # Imported here, so that a gateway without keys does not pay for it.
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        if not (secret := self._secrets.get(id := _id_in(head))):
            raise _unopened(id, "this gateway lacks that key. Add it to encryption_keys")
        return AESGCM(hmac.digest(secret, head, "sha256"))


def new_nonces() -> Iterator[bytes]:
    """Each is random. Never keep these beyond one request: a fork or a snapshot would copy them."""
    count = 1
    while True:
        block = os.urandom(count * NONCE_BYTES)
        for at in range(0, len(block), NONCE_BYTES):
            yield block[at : at + NONCE_BYTES]
        count = _NONCES_AT_A_TIME


def _id_in(head: bytes) -> str:
    return head[_ID_AT:-SALT_BYTES].decode(errors="replace")


def _unopened(id: str, problem: str) -> WorldError:
    """UNAVAILABLE, because workers then wait and fail nothing, and another gateway may have the key."""
    message = f"The data is sealed with the key {id!r}, and {problem}."
    return WorldError(Reason.REASON_UNAVAILABLE, message, field="encryption_keys")
