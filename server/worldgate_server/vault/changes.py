"""What a walk over a message does to the values that it finds."""

from collections.abc import Callable, Mapping

from worldgate_server.errors import WorldError
from worldgate_server.store.codec import wrapped
from worldgate_server.store.codec.wrapped import MARK, PACKED, REFERENCE, TEXT, TEXT_MARK, Reference
from worldgate_server.vault import packing
from worldgate_server.vault.fields import Fingerprinted
from worldgate_server.vault.keys import Keys, new_nonces


class Wrapping:
    """`offload` gives a reference for a value that is to go to the object store. With `packs`, long ones are
    compressed, unless they are sealed: the length of a compressed value says something of what is in it.
    """

    def __init__(
        self,
        keys: Keys,
        namespace: str,
        offload: Callable[[bytes], bytes | None] | None = None,
        *,
        packs: bool = False,
    ) -> None:
        self._packs = packs and not keys.sealing_id
        # A run's output is often its last step's result, and comes right after it.
        self._last: tuple[bytes, bytes | None] = b"", None
        self._keys = keys
        self._context = namespace.encode()
        self._offload = offload
        self._nonces = new_nonces()

    def data(self, value: bytes) -> bytes:
        if self._offload and (reference := self._offload(value)):
            return reference
        if self._keys.sealing_id or value.startswith(MARK):
            return self._keys.wrap(value, self._context, self._nonces)
        return value

    def payload(self, value: bytes) -> bytes:
        form = self.data(value)
        if not self._packs or form.startswith(REFERENCE):
            return form
        if value != self._last[0]:
            self._last = value, packing.packed(value)
        return self._last[1] or form

    def text(self, value: str) -> str:
        if self._keys.sealing_id or TEXT_MARK in value:
            return wrapped.as_text(self._keys.wrap(value.encode(), self._context))
        return value

    def sentence(self, value: str) -> str:
        return value

    def fingerprint(self, step: Fingerprinted) -> None:
        """A short hash of a step's arguments would let its reader try guesses at them."""
        if self._keys.sealing_id and step.fingerprint:
            step.sealed_fingerprint = self._keys.wrap(
                step.fingerprint.to_bytes(4), self._context, self._nonces
            )
            step.fingerprint = 0


class Opening:
    """`objects` has the value behind each reference, or the reason why it cannot be had."""

    def __init__(self, keys: Keys, namespace: str, objects: Mapping[str, bytes | WorldError]) -> None:
        self._keys = keys
        self._context = namespace.encode()
        self._objects = objects

    def data(self, value: bytes) -> bytes:
        if value.startswith(REFERENCE) and (reference := wrapped.reference_in(value)):
            if isinstance(found := self._objects[reference.name], WorldError):
                raise found
            return found
        if value.startswith(PACKED):
            return packing.unpacked(value)
        return self._keys.unwrap(wrapped.from_text(value) if value.startswith(TEXT) else value, self._context)

    payload = data

    def text(self, value: str) -> str:
        return self.data(value.encode()).decode() if wrapped.TEXT_FORM.fullmatch(value) else value

    def sentence(self, value: str) -> str:
        return wrapped.TEXT_FORM.sub(lambda match: self._quoted(match[0]), value)

    def fingerprint(self, step: Fingerprinted) -> None:
        if step.sealed_fingerprint:
            step.fingerprint = int.from_bytes(self._keys.unwrap(step.sealed_fingerprint, self._context))
            step.sealed_fingerprint = b""

    def _quoted(self, form: str) -> str:
        """A sentence quotes names too, and one of those may look like a form."""
        try:
            return self.text(form)
        except (WorldError, ValueError, LookupError):
            return form


class Listing:
    """Changes nothing, but lists the references and measures the values."""

    def __init__(self) -> None:
        self.references: list[Reference] = []
        self.longest = 0

    def data(self, value: bytes) -> bytes:
        self.longest = max(self.longest, len(value))
        if reference := wrapped.reference_in(value):
            self.references.append(reference)
        return value

    payload = data

    def text(self, value: str) -> str:
        return value

    sentence = text

    def fingerprint(self, step: Fingerprinted) -> None:
        pass


class Growth(Listing):
    """By how many bytes the values are longer once they are opened. They must be wrapped already."""

    bytes_more = 0

    def data(self, value: bytes) -> bytes:
        self.bytes_more += max(wrapped.size_of(value) - len(value), 0)
        return value

    payload = data


class Resealing:
    """Has the first key seal whatever it has not sealed. References stay as they are."""

    def __init__(self, keys: Keys, namespace: str) -> None:
        self.count = 0
        self._keys = keys
        self._wrapping = Wrapping(keys, namespace)
        self._opening = Opening(keys, namespace, {})

    def data(self, value: bytes) -> bytes:
        if self._keys.is_current(value) or wrapped.reference_in(value):
            return value
        self.count += 1
        return self._wrapping.data(self._opening.data(value))

    payload = data

    def text(self, value: str) -> str:
        if wrapped.TEXT_FORM.fullmatch(value) and self._keys.is_current(wrapped.from_text(value.encode())):
            return value
        self.count += 1
        return self._wrapping.text(self._opening.text(value))

    def remark(self, value: str) -> str:
        """Scripts write some of these by themselves, in the clear. They keep coming, and so do not count."""
        return self.text(value) if wrapped.TEXT_FORM.fullmatch(value) else self._wrapping.text(value)

    def sentence(self, value: str) -> str:
        return value

    def fingerprint(self, step: Fingerprinted) -> None:
        if step.fingerprint or (
            step.sealed_fingerprint and not self._keys.is_current(step.sealed_fingerprint)
        ):
            self.count += 1
            self._opening.fingerprint(step)
            self._wrapping.fingerprint(step)
