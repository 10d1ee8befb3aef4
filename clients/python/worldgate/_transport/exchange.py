"""Calls over ExchangeService: those of one loop tick share a frame on one gRPC stream."""

import asyncio
import itertools
import os
from collections import deque
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import monotonic
from typing import Any

import grpc
from google.protobuf.message import Message

from worldgate._errors import AccessDenied, CallError, InvalidArgument, LimitExceeded, Unavailable, error_of
from worldgate._tracing import outgoing
from worldgate._transport.connection import FORKED, Response
from worldgate._transport.endpoint import Endpoint
from worldgate.v1.admin_pb2 import GetInfoRequest, GetInfoResponse
from worldgate.v1.errors_pb2 import Reason
from worldgate.v1.exchange_pb2 import ExchangeRequest, ExchangeResponse, Reply

_EXCHANGE = "/worldgate.v1.ExchangeService/Exchange"
_FRAME_CALLS = 500
_ENVELOPE_BYTES = 160
_SMALL_BYTES = 16 * 1024
_RECONNECT_PAUSE = 0.1


# The streams that are open, by the process that opened them. A fork inherits them as wrecks.
_open_streams: dict["_Stream", int] = {}


class Exchange:
    """A Connection that opens a new stream whenever a call finds the last one broken."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.namespace = endpoint.namespace
        self._endpoint = endpoint
        self._timeout = timeout
        self._stream: _Stream | None = None

    async def call(self, request: Message, response_type: type[Response], wait: float) -> Response:
        stream = self._stream
        if stream is None or stream.broken or stream.loop.is_closed():
            pause = _RECONNECT_PAUSE if stream and stream.info is None else 0
            stream = self._stream = _Stream(self._endpoint, self._timeout, pause)
        elif stream.loop is not asyncio.get_running_loop():
            raise RuntimeError("This Client belongs to another event loop. From threads, use SyncClient.")
        data = request.SerializeToString()
        if len(data) > _SMALL_BYTES:
            await stream.require_fit(len(data))
        return response_type.FromString(await stream.call(_path(request.DESCRIPTOR), data, wait))

    async def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream and not stream.loop.is_closed():
            await stream.close()


class _Stream:
    """One channel and its stream, from the first call to the first break."""

    def __init__(self, endpoint: Endpoint, timeout: float, pause: float) -> None:
        if any(pid != os.getpid() for pid in _open_streams.values()):
            raise RuntimeError(FORKED)
        self.loop = asyncio.get_running_loop()
        self.broken: CallError | None = None
        self.info: GetInfoResponse | None = None
        self._timeout = timeout
        self._address, self._headers = endpoint.locate()
        self._channel = _open_channel(self._address, endpoint)
        self._ids = itertools.count(1)
        self._pending: dict[int, tuple[asyncio.Future[bytes], float]] = {}
        self._unsent: deque[tuple[int, str, bytes, str]] = deque()
        self._cancels: list[int] = []
        self._has_work = asyncio.Event()
        self._greeted = asyncio.Event()
        self._ended = asyncio.Event()
        self._task = self.loop.create_task(self._run(pause))
        _open_streams[self] = os.getpid()
        self._task.add_done_callback(lambda _: _open_streams.pop(self))

    async def call(self, path: str, data: bytes, wait: float) -> bytes:
        if self.broken:
            raise self._failure()
        id = next(self._ids)
        answer: asyncio.Future[bytes] = self.loop.create_future()
        self._pending[id] = answer, monotonic() + wait + self._timeout
        self._unsent.append((id, path, data, outgoing.get()))
        self._has_work.set()
        try:
            return await answer
        except asyncio.CancelledError:
            # Even if the answer has just come: nobody will read it, and it may hold leases.
            self._pending.pop(id, None)
            self._cancels.append(id)
            self._has_work.set()
            raise

    async def require_fit(self, size: int) -> None:
        """An oversized frame would end the stream for every call on it."""
        await self._greeted.wait()
        if self.info and size + _ENVELOPE_BYTES > self.info.max_request_bytes:
            raise LimitExceeded(
                f"The request is {size} bytes. The limit is {self.info.max_request_bytes} bytes for a "
                f"request, and {self.info.max_payload_bytes} for each value in it.",
                reason="LIMIT_EXCEEDED",
                field="request_bytes",
                limit=self.info.max_request_bytes,
            )

    async def close(self) -> None:
        self._break(CallError("The client was closed."))
        await self._task

    async def _run(self, pause: float) -> None:
        duties: list[asyncio.Task[None]] = []
        try:
            await asyncio.sleep(pause)
            stream: Any = self._channel.stream_stream(
                _EXCHANGE, ExchangeRequest.SerializeToString, ExchangeResponse.FromString
            )(metadata=self._headers)
            duties = [
                self.loop.create_task(duty)
                for duty in (self._read(stream), self._write(stream), self._greet(), self._watch())
            ]
            await self._ended.wait()
        finally:
            self._break(self._unreachable("the connection was closed"))
            for duty in duties:
                duty.cancel()
            await self._channel.close()

    async def _greet(self) -> None:
        """Learns the limits, and that a gateway is there at all, without waiting out a long poll."""
        with suppress(CallError):
            self.info = GetInfoResponse.FromString(await self.call(_path(GetInfoRequest.DESCRIPTOR), b"", 0))
        self._greeted.set()

    async def _write(self, stream: Any) -> None:
        # The reader reports why a stream ended.
        with suppress(grpc.RpcError, asyncio.InvalidStateError):
            while True:
                await self._has_work.wait()
                await stream.write(self._next_frame())

    def _next_frame(self) -> ExchangeRequest:
        frame = ExchangeRequest()
        room = self.info.max_request_bytes // 2 if self.info else _SMALL_BYTES
        unsent, calls = self._unsent, frame.calls
        for count in range(min(len(unsent), _FRAME_CALLS)):
            id, path, data, traceparent = unsent[0]
            room -= len(data) + _ENVELOPE_BYTES
            if room < 0 and count:
                break
            unsent.popleft()
            if id in self._pending:
                calls.add(id=id, method=path, request=data, traceparent=traceparent)
        if not unsent and room >= 0:
            frame.cancels.extend(self._cancels[:_FRAME_CALLS])
            del self._cancels[:_FRAME_CALLS]
        if not unsent and not self._cancels:
            self._has_work.clear()
        return frame

    async def _read(self, stream: Any) -> None:
        try:
            while (frame := await stream.read()) is not grpc.aio.EOF:
                for reply in frame.replies:
                    self._answer(reply)
        except grpc.aio.AioRpcError as error:
            is_typed = "grpc-status-details-bin" in (error.trailing_metadata() or ())
            self._break(self._error_of_status(error.code(), error.details() or "", is_typed))
        finally:
            self._break(self._unreachable("it ended the stream"))

    def _answer(self, reply: Reply) -> None:
        refused = reply.HasField("refusal")
        if refused and reply.refusal.detail.reason == Reason.REASON_UNAUTHENTICATED:
            self._break(self._error_of_status(grpc.StatusCode.UNAUTHENTICATED, reply.refusal.message, True))
        elif (entry := self._pending.pop(reply.id, None)) and not entry[0].done():
            if refused:
                entry[0].set_exception(error_of(reply.refusal))
            else:
                entry[0].set_result(reply.response)

    async def _watch(self) -> None:
        """One timer for all calls. A late answer means that the connection has died silently."""
        while True:
            await asyncio.sleep(min(1, self._timeout / 4))
            now = monotonic()
            if any(deadline < now for _, deadline in self._pending.values()):
                # If this process was the one that stalled, the answers are waiting to be read.
                await asyncio.sleep(min(0.5, self._timeout / 4))
                if any(deadline < now for _, deadline in self._pending.values()):
                    self._break(self._unreachable(f"no answer within {self._timeout:g} s"))

    def _break(self, error: CallError) -> None:
        if self.broken:
            return
        self.broken = error
        for answer, _ in self._pending.values():
            if not answer.done():
                answer.set_exception(self._failure())
        self._pending.clear()
        self._greeted.set()
        self._ended.set()

    def _failure(self) -> CallError:
        """Each caller gets an error of its own, since a raised one collects its traceback."""
        assert self.broken
        return type(self.broken)(str(self.broken), reason=self.broken.reason)

    def _unreachable(self, cause: str) -> Unavailable:
        return Unavailable(
            f"Cannot reach a Worldgate gateway at {self._address}: {cause}. "
            "Start one with `worldgate dev`, or set WORLDGATE_ADDRESS.",
            reason="UNAVAILABLE",
        )

    def _error_of_status(self, code: grpc.StatusCode, details: str, is_typed: bool) -> CallError:
        """Only the gateway's own errors are typed."""
        # A token that was good on this stream has expired, and the next stream may have a fresh one.
        if code == grpc.StatusCode.UNAUTHENTICATED and self.info is None:
            return AccessDenied(
                f"{details} Set WORLDGATE_TOKEN for the gateway at {self._address}, or start this program in "
                "the folder where `worldgate dev` runs.",
                reason=code.name,
            )
        if code == grpc.StatusCode.PERMISSION_DENIED:
            return AccessDenied(details, reason=code.name)
        if code == grpc.StatusCode.INVALID_ARGUMENT:
            return InvalidArgument(details, reason=code.name)
        if code == grpc.StatusCode.UNIMPLEMENTED:
            return CallError(f"The gRPC server at {self._address} is not a Worldgate gateway.")
        if is_typed:
            return Unavailable(f"The gateway at {self._address} says: {details}", reason="UNAVAILABLE")
        # gRPC chains its causes with colons, and the last is the one that helps.
        return self._unreachable(details.rpartition(": ")[2].rstrip(".]"))


def _open_channel(address: str, endpoint: Endpoint) -> grpc.aio.Channel:
    options: list[tuple[str, Any]] = [
        ("grpc.max_receive_message_length", -1),
        # A connection of its own: closing it tells the gateway that this process has gone.
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.enable_retries", 0),
    ]
    tls = endpoint.tls
    if tls is None:
        return grpc.aio.insecure_channel(address, options)
    if tls.server_name:
        options.append(("grpc.ssl_target_name_override", tls.server_name))
    ca, key, cert = (Path(file).read_bytes() if file else None for file in (tls.ca, tls.key, tls.cert))
    return grpc.aio.secure_channel(address, grpc.ssl_channel_credentials(ca, key, cert), options)


@cache
def _path(request: Any) -> str:
    """The method that takes the message with this descriptor."""
    for service in request.file.services_by_name.values():
        for method in service.methods:
            if method.input_type is request:
                return f"/{service.full_name}/{method.name}"
    raise TypeError(f"{request.full_name} is not a request of the API.")
