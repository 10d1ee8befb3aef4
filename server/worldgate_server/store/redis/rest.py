"""Redis over Upstash's REST API. It cannot listen, so waiters poll."""

import logging
from collections.abc import Awaitable
from typing import Any

import httpx

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.store.redis.batching import Batcher
from worldgate_server.store.redis.interface import Command, CommandError
from worldgate_server.store.redis.quotas import REQUEST_TOO_LARGE, quota_error

logger = logging.getLogger(__name__)

_TIMEOUT = httpx.Timeout(10, connect=2)
# Sent back with each request, it keeps a replica from answering with less than this client has written.
_SYNC_TOKEN = "upstash-sync-token"


class RestRedis:
    def __init__(self, url: str, token: str) -> None:
        self._url = f"{url}/pipeline"
        self._http = httpx.AsyncClient(headers={"authorization": f"Bearer {token}"}, timeout=_TIMEOUT)
        self._batcher = Batcher(self._send)
        self._reachable = True

    def execute(self, command: Command) -> Awaitable[Any]:
        return self._batcher.execute(command)

    def subscribe(self, channel: str, unless: str) -> None:
        return None

    async def close(self) -> None:
        await self._batcher.close()
        await self._http.aclose()

    async def _send(self, commands: list[Command]) -> list[Any]:
        try:
            response = await self._http.post(self._url, json=commands)
            if response.status_code in (401, 403):
                raise self._unavailable("Upstash refuses the gateway's REST token.", response.status_code)
            if response.is_server_error:
                response.raise_for_status()
            replies = response.json()
        except (httpx.HTTPError, ValueError) as error:
            raise self._unavailable("Redis cannot be reached. Try again.", type(error).__name__) from None
        if not self._reachable:
            logger.info("Redis is back")
        self._reachable = True
        if sync_token := response.headers.get(_SYNC_TOKEN):
            self._http.headers[_SYNC_TOKEN] = sync_token
        if isinstance(replies, list):
            return [_error(reply["error"]) if "error" in reply else reply["result"] for reply in replies]
        refusal = str(replies.get("error"))
        if REQUEST_TOO_LARGE in refusal and len(commands) > 1:
            # One caller's large command must not fail those that travelled with it.
            return [(await self._send([command]))[0] for command in commands]
        if isinstance(error_of_all := _error(refusal), CommandError):
            raise self._unavailable("Upstash refuses the request. Try again.", response.status_code)
        return [error_of_all] * len(commands)

    def _unavailable(self, message: str, cause: object) -> WorldError:
        if self._reachable:
            logger.warning("Redis cannot be reached", extra={"cause": cause})
        self._reachable = False
        return WorldError(Reason.REASON_UNAVAILABLE, message)


def _error(text: str) -> Exception:
    return quota_error(text) or CommandError(text)
