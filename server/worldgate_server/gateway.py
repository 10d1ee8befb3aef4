"""A whole gateway: the World, the guarded API over it, and the listeners."""

import logging
from contextlib import AsyncExitStack
from typing import Self

from worldgate import _tracing
from worldgate_server.api import Api
from worldgate_server.auth import Authenticator, Check
from worldgate_server.settings import GatewaySettings
from worldgate_server.transports.grpc import GrpcServer
from worldgate_server.world import World

logger = logging.getLogger(__name__)


class Gateway:
    """Serves inside `async with Gateway(settings) as gateway:`, and stops gracefully at its end.

    `check` is asked about tokens that the settings' own credentials do not cover. Entering raises
    StartupError for a setting that cannot work, and WorldError if Redis cannot be used.
    """

    grpc_port: int

    def __init__(self, settings: GatewaySettings, *, check: Check | None = None) -> None:
        self.settings = settings
        authenticator = Authenticator(settings, check)
        self.world = World(settings)
        if _tracing.enabled():
            from worldgate_server.telemetry.traced_api import TracedApi

            self.api: Api = TracedApi(self.world, authenticator)
        else:
            self.api = Api(self.world, authenticator)
        self._relay = None
        if settings.vercel.queue_url:
            # Imported here because httpx and the SDK are much of an idle gateway's memory.
            from worldgate_server.vercel.relay import Relay

            self._relay = Relay(self.world)

    async def __aenter__(self) -> Self:
        # Stopping runs backwards: long polls are answered, the listeners finish, the World closes.
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.world)
            if self._relay:
                await stack.enter_async_context(self._relay.in_background())

            grpc_server = GrpcServer(self.api, self.settings)
            stack.push_async_callback(grpc_server.stop)
            self.grpc_port = await grpc_server.start()

            stack.callback(self.world.drain)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()
