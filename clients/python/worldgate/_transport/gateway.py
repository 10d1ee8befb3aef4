"""Repeats calls while the World is out of reach. Every request of the SDK is safe to repeat."""

import asyncio
import logging
import math
import os
import random
from collections.abc import AsyncIterator
from typing import Any

from google.protobuf.message import Message

from worldgate import _tracing
from worldgate._errors import Unavailable
from worldgate._transport.connection import Connection, Response

logger = logging.getLogger("worldgate")

LONG_POLL = 30.0


def new_request_id() -> str:
    return os.urandom(12).hex()


class Gateway:
    """`patience` is how many seconds a call goes on trying. A worker's never runs out."""

    def __init__(self, connection: Connection, patience: float = math.inf) -> None:
        self.connection = connection
        self._patience = patience
        self._away = False

    async def call(
        self, request: Message, response_type: type[Response], wait: float = 0, *, traced: bool = False
    ) -> Response:
        if _tracing.enabled() and not traced:
            with _tracing.sending(request) as request:
                return await self.call(request, response_type, wait, traced=True)
        # In workflow code, reading the loop's clock raises the error that says to use a step.
        clock = asyncio.get_running_loop().time
        began = clock()
        pause = 0.0
        while True:
            try:
                response = await self.connection.call(request, response_type, wait)
            except Unavailable as error:
                if not pause:
                    # The time that a long poll rightly waited does not count.
                    began = min(clock(), began + wait)
                if clock() - began >= self._patience:
                    raise
                if pause and not self._away and self._patience == math.inf:
                    self._away = True
                    logger.warning("%s Still trying.", error)
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                pause = min(pause * 2 or 0.05, 0.4)
            else:
                if self._away:
                    self._away = False
                    logger.warning("The gateway is answering again.")
                return response

    async def pages(self, request: Any, response_type: type[Response]) -> AsyncIterator[Response]:
        """Follows a list call's cursor to its end."""
        while True:
            response: Any = await self.call(request, response_type)
            yield response
            if not response.page.has_more:
                return
            request.page.cursor = response.page.cursor
