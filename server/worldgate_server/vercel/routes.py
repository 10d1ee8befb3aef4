"""A relay's own HTTP routes: QStash's signed callback, and the sweep that Vercel Cron calls."""

import hmac
from functools import partial
from http import HTTPStatus

from pydantic import SecretStr
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from worldgate_server.errors import WorldError
from worldgate_server.settings import GatewaySettings
from worldgate_server.transports.http.endpoint import read_body, status_of_bad_body
from worldgate_server.vercel.calls import Reference
from worldgate_server.vercel.qstash import CALLBACK_PATH
from worldgate_server.vercel.relay import Relay

_CALLBACK_BYTES = 1 << 20


def relay_routes(relay: Relay, settings: GatewaySettings) -> list[Route]:
    """Those that the settings allow, relative to the prefix."""
    routes = []
    if relay.qstash:
        routes.append(Route(CALLBACK_PATH, partial(release_timer, relay, settings), methods=["POST"]))
    if settings.vercel.cron_secret:
        routes.append(Route("/sweep", partial(_sweep, relay), methods=["GET"]))
    return routes


async def callback_body(request: Request, settings: GatewaySettings) -> bytes:
    try:
        return await read_body(request, settings, "callback_bytes", _CALLBACK_BYTES)
    except WorldError as error:
        raise HTTPException(status_of_bad_body(error), error.message) from None
    except ClientDisconnect:
        # Otherwise any stranger could fill the log with tracebacks.
        raise HTTPException(HTTPStatus.BAD_REQUEST, "The body was cut short.") from None


def require_secret(request: Request, secret: SecretStr | None) -> None:
    given = request.headers.get("authorization", "").encode("latin-1")
    if not (secret and hmac.compare_digest(given, f"Bearer {secret.get_secret_value()}".encode())):
        raise HTTPException(HTTPStatus.UNAUTHORIZED, "Send the header 'authorization: Bearer <secret>'.")


async def release_timer(relay: Relay, settings: GatewaySettings, request: Request) -> Response:
    body = await callback_body(request, settings)
    if not (relay.qstash and relay.qstash.has_signed(request.headers.get("upstash-signature", ""), body)):
        return PlainTextResponse("The signature is not valid.", HTTPStatus.UNAUTHORIZED)
    if (reference := Reference.parse(body)) is None:
        return PlainTextResponse('The body must be {"id": "<message ID>"}.', HTTPStatus.BAD_REQUEST)
    timer = request.headers.get("upstash-message-id", "")
    try:
        entry = await relay.consumer.find(reference)
        published = entry is None or await relay.consumer.replace(reference, entry, rung_timer=timer)
        # A background publisher may have claimed the wake-up first, and needs no request to try again in.
        if published or relay.is_in_background:
            return Response(status_code=HTTPStatus.NO_CONTENT)
        cause = "The wake-up could not be published."
    except WorldError as error:
        cause = error.message
    return PlainTextResponse(cause, HTTPStatus.INTERNAL_SERVER_ERROR)


async def _sweep(relay: Relay, request: Request) -> Response:
    require_secret(request, relay.world.settings.vercel.cron_secret)
    try:
        await relay.sweep()
    except WorldError as error:
        return PlainTextResponse(error.message, HTTPStatus.SERVICE_UNAVAILABLE)
    return Response(status_code=HTTPStatus.NO_CONTENT, headers={"cache-control": "no-store"})
