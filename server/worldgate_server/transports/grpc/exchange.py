"""The exchange: many unary calls on one stream, because gRPC's cost is per message.

One task reads frames and starts a task for each call. Another writes whatever replies have gathered since
its last frame, so batches form under load and add no wait when idle.
"""

import asyncio
import random
from collections import deque
from dataclasses import replace
from time import monotonic

import grpc

from worldgate.v1.errors_pb2 import Reason
from worldgate.v1.exchange_pb2 import Call, ExchangeRequest, ExchangeResponse
from worldgate.v1.queue_pb2 import ReceiveRequest, ReceiveResponse
from worldgate_server.api import Api, Caller, expired, internal, parse
from worldgate_server.api.methods import METHOD_OF_REQUEST, METHODS, Method
from worldgate_server.errors import WorldError, invalid
from worldgate_server.settings.gateway import ExchangeSettings
from worldgate_server.transports.grpc.calls import Context, abort, authenticate
from worldgate_server.transports.grpc.departures import Departures, Receivers

EXCHANGE = METHOD_OF_REQUEST[ExchangeRequest]

_UNARY = {
    path: each for path, each in METHODS.items() if not (each.client_streaming or each.server_streaming)
}
# Stock gRPC clients read messages of up to 4 MiB.
_FRAME_BYTES = 3 << 20
# A longer response goes in parts, if the caller can join them, so that other replies need not wait for it.
_WHOLE_BYTES, _PART_BYTES = 4 << 20, 1 << 20
# Each copy of a request of that size takes a moment, and other calls get their turn in between.
_PAUSE_SECONDS = 0.005
# A reply up to this size is always kept. It is also what a refusal is counted as.
_SMALL_REPLY_BYTES = 1024
_REPLY_OVERHEAD_BYTES = 24
# How many of the latest answers to Receive a cancel can still cross.
_RECENT_RECEIVES = 64


class _Part(bytes):
    __slots__ = ()


class Exchange:
    """Serves all of a gateway's exchange streams."""

    def __init__(self, api: Api, limits: ExchangeSettings, stopping: asyncio.Event, max_age: float) -> None:
        self.max_age = max_age
        self.api = api
        self.limits = limits
        self.stopping = stopping
        self.departures = Departures(api.world)

    async def serve(self, _: object, context: Context) -> None:
        try:
            caller = await authenticate(self.api, context)
            caller.require(EXCHANGE.scopes)
            # Lets a client know that it is connected before it has anything to ask.
            await context.send_initial_metadata(())
            await _Stream(self, caller, context).run()
        except WorldError as error:
            await abort(context, error)


class _Stream:
    def __init__(self, exchange: Exchange, caller: Caller, context: Context) -> None:
        self._exchange = exchange
        self._api = exchange.api
        self._most_calls, self._most_bytes = exchange.limits.calls, exchange.limits.buffer_bytes
        self._caller = caller
        self._context = context
        self._receivers = Receivers()
        self._calls: dict[int, tuple[asyncio.Task[None], int]] = {}
        self._lease_tokens: dict[int, list[str]] = {}
        self._request_bytes = 0
        self._replies: deque[tuple[int, bytes | WorldError, int]] = deque()
        self._reply_bytes = 0
        self._loop = asyncio.get_running_loop()
        self._news: asyncio.Future[None] | None = None
        self._frame_sent = asyncio.Event()
        # Spread out, so that clients that connected together do not all move together.
        self._moves_at = monotonic() + exchange.max_age * random.uniform(0.9, 1.1)
        self._has_moved = self._accepts_parts = False

    async def run(self) -> None:
        """Once no more calls will be taken, answers those under way, then ends for the reason given."""
        stopping = self._exchange.stopping
        reading = asyncio.create_task(self._read())
        watching = asyncio.create_task(asyncio.wait_for(stopping.wait(), self._caller.seconds_left))
        watching.add_done_callback(lambda _: reading.cancel())
        reading.add_done_callback(lambda _: self._wake())
        watching.add_done_callback(lambda _: self._wake())
        try:
            while self._replies or self._calls or not reading.done():
                if self._replies:
                    await self._write_frame()
                elif watching.done() and watching.exception():
                    break
                else:
                    news = self._news = self._loop.create_future()
                    await news
            if watching.done():
                shutdown = WorldError(Reason.REASON_UNAVAILABLE, "The gateway is stopping.")
                raise expired() if watching.exception() else shutdown
            reading.result()
        finally:
            calls = [task for task, _ in self._calls.values()]
            for call_id in self._calls:
                self._hand_back(call_id)
            # A cancelled task refers to this stream, so only the garbage collector could free them both.
            self._calls.clear()
            for task in (reading, watching, *calls):
                task.cancel()
            for call_id, _, _ in self._replies:
                self._hand_back(call_id)
            if not stopping.is_set():
                self._exchange.departures.stream_ended(
                    self._receivers, self._caller.namespace, calls, has_moved=self._has_moved
                )

    async def _read(self) -> None:
        while (data := await self._context.read()) is not grpc.aio.EOF:
            await self._take(parse(ExchangeRequest, data))
            # The next frame may be long in coming, and this one may be large.
            del data
            # Asking for it takes gRPC a while, so this one's calls go first.
            await asyncio.sleep(0)

    async def _take(self, frame: ExchangeRequest) -> None:
        self._accepts_parts |= frame.accepts_parts
        for call in frame.calls:
            # Refusals take room too, so a client that does not read is in the end not read from.
            while len(self._replies) > self._most_calls:
                self._frame_sent.clear()
                await self._frame_sent.wait()
            self._start(call)
        self._has_moved = frame.moved
        for call_id in frame.cancels:
            if call_id in self._calls:
                self._forget(call_id).cancel()
            self._hand_back(call_id)

    def _start(self, call: Call) -> None:
        call_id, method, calls = call.id, _UNARY.get(call.method), self._calls
        self._lease_tokens.pop(call_id, None)
        if method is None:
            self._refuse(call_id, method, invalid("method", "must be the path of a unary method"))
        elif call_id in calls:
            self._refuse(call_id, method, invalid("id", "is that of an unanswered call"))
        elif len(calls) >= self._most_calls:
            self._refuse(call_id, method, _overloaded("calls", self._most_calls))
        elif self._request_bytes >= self._most_bytes or self._reply_bytes >= self._most_bytes:
            self._refuse(call_id, method, _overloaded("buffer_bytes", self._most_bytes))
        else:
            self._request_bytes += (size := len(data := call.request))
            caller = replace(self._caller, traceparent=call.traceparent) if self._api.traces else self._caller
            calls[call_id] = self._loop.create_task(self._answer(call_id, caller, method, data)), size

    def _refuse(self, call_id: int, method: Method | None, error: WorldError) -> None:
        self._reply(call_id, self._api.counts.refused(method.name if method else None, error))

    async def _answer(self, call_id: int, caller: Caller, method: Method, data: bytes) -> None:
        result: bytes | WorldError
        try:
            if is_large := len(data) > _WHOLE_BYTES:
                await asyncio.sleep(_PAUSE_SECONDS)
            request = self._api.decode(self._caller, method, data)
            if is_large:
                await asyncio.sleep(_PAUSE_SECONDS)
            if type(request) is ReceiveRequest and request.worker_id:
                self._exchange.departures.note(self._receivers, self._caller.namespace, request)
            response = await self._api.call(caller, request, data)
            if type(response) is ReceiveResponse and response.deliveries:
                self._remember(call_id, response)
            result = response.SerializeToString()
            if len(result) > _WHOLE_BYTES and self._accepts_parts:
                del request, response
                result = await self._send_all_but_last_part(call_id, result)
            elif self._reply_bytes >= self._most_bytes and len(result) > _SMALL_REPLY_BYTES:
                result = self._api.counts.refused(method.name, self._dropped(method))
                self._hand_back(call_id)
        except WorldError as error:
            result = error.with_traceback(None)
        except Exception as error:
            result = internal(error, method.path)
        # A call that was cancelled, and answers all the same, has given up its ID.
        if (entry := self._calls.get(call_id)) and entry[0] is asyncio.current_task(self._loop):
            self._forget(call_id)
            self._reply(call_id, result)

    async def _send_all_but_last_part(self, call_id: int, result: bytes) -> bytes:
        *starts, last = range(0, len(result), _PART_BYTES)
        for start in starts:
            self._reply(call_id, _Part(result[start : start + _PART_BYTES]))
            while self._reply_bytes > _PART_BYTES:
                self._frame_sent.clear()
                await self._frame_sent.wait()
        return result[last:]

    def _remember(self, call_id: int, response: ReceiveResponse) -> None:
        self._lease_tokens[call_id] = [delivery.lease_token for delivery in response.deliveries]
        if len(self._lease_tokens) > _RECENT_RECEIVES:
            del self._lease_tokens[next(iter(self._lease_tokens))]

    def _hand_back(self, call_id: int) -> None:
        """The caller will not read this call's answer. If that has deliveries, they must not count."""
        if tokens := self._lease_tokens.pop(call_id, None):
            self._api.world.context.never_delivered(self._caller.namespace, tokens)

    def _dropped(self, method: Method) -> WorldError:
        """OVERLOADED promises that nothing was written. Only UNAVAILABLE leaves the outcome open."""
        error = _overloaded("buffer_bytes", self._most_bytes)
        return error if method.read_only else WorldError(Reason.REASON_UNAVAILABLE, error.message)

    def _forget(self, call_id: int) -> asyncio.Task[None]:
        task, size = self._calls.pop(call_id)
        self._request_bytes -= size
        return task

    def _reply(self, call_id: int, result: bytes | WorldError) -> None:
        size = len(result) + _REPLY_OVERHEAD_BYTES if isinstance(result, bytes) else _SMALL_REPLY_BYTES
        self._replies.append((call_id, result, size))
        self._reply_bytes += size
        if self._news:
            self._wake()

    def _wake(self) -> None:
        news, self._news = self._news, None
        if news and not news.done():
            news.set_result(None)

    async def _write_frame(self) -> None:
        frame, replies, total = ExchangeResponse(), self._replies, 0
        add = frame.replies.add
        while replies and (not total or total + replies[0][2] <= _FRAME_BYTES):
            call_id, result, size = replies.popleft()
            total += size
            if type(result) is bytes:
                add(id=call_id, response=result)
            elif isinstance(result, bytes):
                add(id=call_id, part=result)
            else:
                add(id=call_id, refusal=result.refusal)
        if monotonic() > self._moves_at:
            frame.move = self._receivers.was_told_to_move = True
        await self._context.write(frame.SerializeToString())
        self._reply_bytes -= total
        self._frame_sent.set()


def _overloaded(setting: str, limit: int) -> WorldError:
    message = f"This stream is at its limit, exchange.{setting} = {limit}. Try again later."
    return WorldError(Reason.REASON_OVERLOADED, message, field=f"exchange.{setting}", limit=limit)
