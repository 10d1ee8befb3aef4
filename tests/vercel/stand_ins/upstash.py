"""Upstash's REST API as a proxy over a real Redis. It has the wire format, not Upstash's Lua engine."""

import base64
import itertools
import json

from redis.asyncio import ConnectionPool
from redis.exceptions import ResponseError
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse

TOKEN = "rest-token"


class Upstash:
    """Switches:

    request_bytes   the plan's limit on a request
    refusal         `(status, error)` for every request
    lost_replies    so many requests that hold `lost_word` are carried out, and answered 502
    stale_reads     so many commands that hold `stale_word` go to a replica that has nothing yet
    """

    def __init__(self, redis_url):
        self.request_bytes = 10_000_000
        self.refusal = None
        self.lost_replies, self.lost_word = 0, ""
        self.stale_reads, self.stale_word = 0, ""
        self.requests = 0
        self.sync_tokens_seen = set()
        self._sync_tokens = itertools.count(1)
        self._leader, self._replica = (ConnectionPool.from_url(redis_url, db=db, protocol=2) for db in (0, 1))

    async def close(self):
        await self._leader.disconnect()
        await self._replica.disconnect()

    async def __call__(self, scope, receive, send):
        response = await self._answer(Request(scope, receive))
        response.headers["upstash-sync-token"] = str(next(self._sync_tokens))
        await response(scope, receive, send)

    async def _answer(self, request):
        body = await request.body()
        self.requests += 1
        self.sync_tokens_seen.add(request.headers.get("upstash-sync-token"))
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return JSONResponse({"error": "Unauthorized"}, 401)
        if request.method != "POST":
            return JSONResponse({"error": "Method Not Allowed"}, 405)
        if self.refusal:
            return JSONResponse({"error": self.refusal[1]}, self.refusal[0])
        if len(body) > self.request_bytes:
            return JSONResponse({"error": f"ERR max request size exceeded. Limit: {self.request_bytes}"}, 400)
        encoded = request.headers.get("upstash-encoding") == "base64"
        is_pipeline = request.url.path == "/pipeline"
        commands = json.loads(body) if is_pipeline else [json.loads(body)]
        replies = [await self._execute(command, encoded) for command in commands]
        if self.lost_replies and self.lost_word.encode() in body:
            self.lost_replies -= 1
            return PlainTextResponse("Bad Gateway", 502)
        if is_pipeline:
            return JSONResponse(replies)
        return JSONResponse(replies[0], 400 if "error" in replies[0] else 200)

    async def _execute(self, command, encoded):
        pool = self._leader
        if self.stale_reads and self.stale_word in command:
            self.stale_reads, pool = self.stale_reads - 1, self._replica
        connection = await pool.get_connection()
        try:
            await connection.send_command(*command)
            return {"result": _as_json(await connection.read_response(), encoded)}
        except ResponseError as error:
            return {"error": f"{error.status_code or 'ERR'} {error}"}
        finally:
            await pool.release(connection)


def _as_json(reply, encoded):
    if isinstance(reply, list):
        return [_as_json(item, encoded) for item in reply]
    if isinstance(reply, bytes):
        return (base64.b64encode(reply) if encoded and reply != b"OK" else reply).decode(errors="replace")
    return reply
