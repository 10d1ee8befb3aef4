"""One exchange stream, from its first call to its end. The calls of one loop tick share a frame."""

import asyncio
import itertools
import os
from collections import deque
from collections.abc import Callable
from contextvars import Context
from time import monotonic

from worldgate._errors import CallError, LimitExceeded, error_of
from worldgate._sizes import way_beyond
from worldgate._tracing import outgoing
from worldgate._transport import endings
from worldgate._transport.http2 import Ending, GrpcCall
from worldgate._transport.route import Route
from worldgate.v1.admin_pb2 import GetInfoResponse
from worldgate.v1.errors_pb2 import Reason
from worldgate.v1.exchange_pb2 import ExchangeRequest, ExchangeResponse

GET_INFO = "/worldgate.v1.AdminService/GetInfo"
# What a call adds to its request on the wire, at most.
ENVELOPE_BYTES = 160
# A request of this size fits the limits of any gateway and proxy.
SMALL_BYTES = 16 * 1024

_EXCHANGE = "/worldgate.v1.ExchangeService/Exchange"
# It waits for no other call and goes first, so that the gateway has work while the worker gathers the next.
_GATHERED_ALREADY = "/worldgate.v1.EventService/CompleteSteps"
_FRAME_CALLS, _FRAME_BYTES = 500, 4 << 20
# After this long with no news, the stream asks for some. After twice as long, it is taken for dead.
_QUIET_SECONDS = 4.5

_open_streams: set["Stream"] = set()
# What a forked process got from its parent. It is kept so that no finaliser touches the parent's loop.
_inherited: list["Stream"] = []


class Stream:
    """`on_cut` is told when a stream that worked ends with no word from the gateway."""

    def __init__(
        self, route: Route, timeout: float, pause: float, on_cut: Callable[["Stream"], None]
    ) -> None:
        self.loop = asyncio.get_running_loop()
        self.route = route
        self.takes_calls = True
        self.info: GetInfoResponse | None = None
        # The size of all the calls that it has taken, which some proxies limit.
        self.load = 0
        # The gateway knows a worker by its Receive calls, and frees its runs when their stream breaks. So the
        # last stream that carried one stays open, even once it is retired.
        self.names_worker = False
        self._broken: CallError | None = None
        self._timeout = timeout
        self._on_cut = on_cut
        self._ids = itertools.count(1)
        self._pending: dict[int, tuple[asyncio.Future[bytes], float]] = {}
        self._unsent: deque[tuple[int, str, bytes, str]] = deque()
        self._parts: dict[int, list[bytes]] = {}
        self._cancels: list[int] = []
        self._is_flush_due = self._has_moved = False
        self._greeted = asyncio.Event()
        self._context = Context()
        self._grpc = GrpcCall(route.headers(_EXCHANGE), self._take_frame, self._take_ending, self.retire)
        # A new connection gets twice as long to answer.
        self._greeting, self._asked_at = self._ask_for_info(), monotonic() + _QUIET_SECONDS
        self.task = self.loop.create_task(self._run(pause), context=self._context.copy())
        self.task.add_done_callback(lambda _: self._lose("the connection was closed"))
        _open_streams.add(self)

    @property
    def has_failed_to_start(self) -> bool:
        return self._broken is not None and self.info is None

    async def call(self, path: str, data: bytes, wait: float) -> bytes:
        if self._broken:
            raise self._failure()
        id, answer = self._post(path, data, wait, outgoing.get())
        try:
            return await answer
        except asyncio.CancelledError:
            # Even if the answer has just come: nobody will read it, and it may hold leases.
            self._pending.pop(id, None)
            self._parts.pop(id, None)
            self._cancels.append(id)
            self._flush_soon()
            raise

    async def require_fit(self, size: int) -> None:
        """An oversized frame would end the stream for every call on it."""
        await self._greeted.wait()
        if self.info is None:
            raise self._failure()
        if size + ENVELOPE_BYTES > self.info.max_request_bytes:
            raise LimitExceeded(
                f"The request is {size} bytes. The limit is {self.info.max_request_bytes} bytes for a "
                f"request, and {self.info.max_payload_bytes} for each value in it."
                + way_beyond("request_bytes", self.info.max_request_bytes),
                reason="LIMIT_EXCEEDED",
                field="request_bytes",
                limit=self.info.max_request_bytes,
            )

    def retire(self) -> None:
        """Leaves new calls to another stream, and ends once its own have been answered."""
        self.takes_calls = False

    def close(self) -> None:
        self._break(CallError("The client was closed."))

    def _post(
        self, path: str, data: bytes, wait: float, traceparent: str
    ) -> tuple[int, asyncio.Future[bytes]]:
        id = next(self._ids)
        answer: asyncio.Future[bytes] = self.loop.create_future()
        self._pending[id] = answer, monotonic() + wait + self._timeout
        self.load += len(data) + ENVELOPE_BYTES
        if path == _GATHERED_ALREADY:
            self._unsent.appendleft((id, path, data, traceparent))
            self._flush()
        else:
            self._unsent.append((id, path, data, traceparent))
            self._flush_soon()
        return id, answer

    def _ask_for_info(self) -> asyncio.Future[bytes]:
        """Learns the limits, and that a gateway is there. A proxy would answer an HTTP/2 ping itself."""
        _, answer = self._post(GET_INFO, b"", 0, "")
        answer.add_done_callback(self._take_info, context=self._context)
        return answer

    def _take_info(self, answer: asyncio.Future[bytes]) -> None:
        try:
            self.info = GetInfoResponse.FromString(answer.result())
            self._greeted.set()
        except CallError as error:
            if self.info is None:
                self._break(error)

    def _flush_soon(self) -> None:
        if not self._is_flush_due:
            self._is_flush_due = True
            self.loop.call_soon(self._flush, context=self._context)

    def _flush(self) -> None:
        self._is_flush_due = False
        while (self._unsent or self._cancels) and not (self._broken or self._has_moved):
            self._grpc.send(self._next_frame().SerializeToString())

    def _next_frame(self) -> ExchangeRequest:
        frame = ExchangeRequest()
        if self.info:
            room = min(self.info.max_request_bytes // 2, _FRAME_BYTES)
        else:
            room, frame.accepts_parts = SMALL_BYTES, True
        unsent, calls = self._unsent, frame.calls
        for count in range(min(len(unsent), _FRAME_CALLS)):
            id, path, data, traceparent = unsent[0]
            room -= len(data) + ENVELOPE_BYTES
            if room < 0 and count:
                break
            unsent.popleft()
            if id in self._pending:
                calls.add(id=id, method=path, request=data, traceparent=traceparent)
        if self._cancels and not unsent and room >= 0:
            frame.cancels.extend(self._cancels[:_FRAME_CALLS])
            del self._cancels[:_FRAME_CALLS]
        return frame

    def _take_frame(self, data: bytes) -> None:
        frame = ExchangeResponse.FromString(data)
        if frame.move:
            self.retire()
        for reply in frame.replies:
            kind = reply.WhichOneof("result")
            refused = kind == "refusal"
            if kind == "part":
                self._take_part(reply.id, reply.part)
            elif refused and reply.refusal.detail.reason == Reason.REASON_UNAUTHENTICATED:
                self._break(
                    endings.unauthenticated(self.route.address, reply.refusal.message, bool(self.info))
                )
            elif (entry := self._pending.pop(reply.id, None)) and not entry[0].done():
                if refused:
                    entry[0].set_exception(error_of(reply.refusal))
                elif self._parts:
                    entry[0].set_result(b"".join([*self._parts.pop(reply.id, ()), reply.response]))
                else:
                    entry[0].set_result(reply.response)

    def _take_part(self, id: int, part: bytes) -> None:
        if entry := self._pending.get(id):
            self._parts.setdefault(id, []).append(part)
            self._pending[id] = entry[0], monotonic() + self._timeout

    def _take_ending(self, ending: Ending) -> None:
        self._break(endings.error_of(ending, self.route.address, bool(self.info)))
        if not (self._has_moved or endings.is_from_gateway(ending)):
            self._on_cut(self)

    async def _run(self, pause: float) -> None:
        await asyncio.sleep(pause)
        try:
            async with asyncio.timeout(min(self._timeout, 2 * _QUIET_SECONDS)):
                await self.route.connect(self._grpc)
        except OSError as error:
            return self._lose(str(error) or "no answer to the connection")
        # One timer for all calls.
        tick = min(0.5, self._timeout / 4)
        while True:
            await asyncio.sleep(tick)
            now = monotonic()
            if self._greeting.done() and now - self._grpc.moved_at > _QUIET_SECONDS:
                self._greeting, self._asked_at = self._ask_for_info(), now
            elif self._overdue(now):
                # If this process was the one that stalled, the answers are waiting to be read.
                await asyncio.sleep(tick)
                if cause := self._overdue(now):
                    return self._lose(cause)
            elif not (
                self.takes_calls or self._pending or self._cancels or self.names_worker or self._has_moved
            ):
                self._has_moved = True
                self._grpc.send(ExchangeRequest(moved=True).SerializeToString(), last=True)

    def _overdue(self, now: float) -> str:
        if not self._greeting.done() and now - max(self._asked_at, self._grpc.moved_at) > _QUIET_SECONDS:
            return "no answer, and the connection has gone silent"
        if any(deadline < now for _, deadline in self._pending.values()):
            return f"no answer within {self._timeout:g} s"
        return ""

    def _lose(self, cause: str) -> None:
        self._break(endings.unreachable(self.route.address, cause))

    def _break(self, error: CallError) -> None:
        if self._broken:
            return
        self._broken, self.takes_calls = error, False
        for answer, _ in self._pending.values():
            if not answer.done():
                answer.set_exception(self._failure())
        self._pending.clear()
        self._parts.clear()
        self._greeted.set()
        self._grpc.abort()
        self.task.cancel()
        _open_streams.discard(self)

    def _failure(self) -> CallError:
        """Each caller gets an error of its own, since a raised one collects its traceback."""
        assert self._broken
        return type(self._broken)(str(self._broken), reason=self._broken.reason)


def _leave_to_parent() -> None:
    """A forked process must not use its parent's connections, nor keep them open when the parent dies."""
    while _open_streams:
        stream = _open_streams.pop()
        stream._broken, stream.takes_calls = endings.unreachable(stream.route.address, "a fork"), False
        stream._grpc.forget()
        _inherited.append(stream)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
