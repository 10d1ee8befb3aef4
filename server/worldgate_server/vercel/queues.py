"""The client of Vercel Queues' HTTP API, version 3."""

import base64
import json
import re
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import httpx

from worldgate_server.vercel.calls import Reference, ServiceError, send
from worldgate_server.vercel.tokens import Tokens

RETENTION_SECONDS = 7 * 86_400
LEASE_SECONDS = 300
REGION = re.compile(r"[a-z]{2,5}[0-9]{1,2}")

_SERVICE = "Vercel Queues"
_REGIONAL_HOST = re.compile(rf"(?<=^https://){REGION.pattern}(?=\.vercel-queue\.com(/|$))")
_RECEIVING = {"accept": "application/x-ndjson", "vqs-visibility-timeout-seconds": str(LEASE_SECONDS)}
_LEASE_IS_OVER = (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)


def is_vercels(deployment_id: str) -> bool:
    """Vercel would report any other deployment, such as a self-hosted worker's, as gone."""
    return re.fullmatch(r"dpl_[\w-]+", deployment_id, re.ASCII) is not None


@dataclass(frozen=True)
class Subscription:
    """Where a consumer's calls go."""

    topic: str
    group: str
    region: str = ""
    deployment_id: str = ""


@dataclass(frozen=True)
class WakeUp:
    """A leased message of a topic. One that is not ours has no `reference`."""

    subscription: Subscription
    id: str
    receipt: str
    deliveries: int
    reference: Reference | None


class Queues:
    """Each call raises ServiceError if it fails."""

    def __init__(self, http: httpx.AsyncClient, url: str, tokens: Tokens) -> None:
        self._http = http
        self._url = url
        self._tokens = tokens

    def url_in(self, region: str) -> str:
        return _REGIONAL_HOST.sub(region, self._url) if REGION.fullmatch(region) else self._url

    async def publish(
        self, topic: str, reference: Reference, *, key: str, delay: int, deployment_id: str
    ) -> str:
        """Returns the message's ID. One that is deferred or a duplicate may have none."""
        headers = {"vqs-idempotency-key": key, "vqs-retention-seconds": str(RETENTION_SECONDS)}
        if delay:
            headers["vqs-delay-seconds"] = str(delay)
        url = f"{self._url}/topic/{topic}"
        response = await self._send("POST", url, headers, deployment_id, json=reference.as_json())
        _require_success(response, HTTPStatus.CONFLICT)
        return str(response.headers.get("vqs-message-id", "")) if response.status_code == 201 else ""

    async def poll(self, subscription: Subscription) -> list[WakeUp]:
        response = await self._consume(subscription, "POST", "", {**_RECEIVING, "vqs-max-messages": "10"})
        _require_success(response)
        return _wake_ups(subscription, response)

    async def claim(self, subscription: Subscription, message_id: str) -> WakeUp | None:
        """None if it is done, or in other hands."""
        response = await self._consume(subscription, "POST", f"/id/{quote(message_id, safe='')}", _RECEIVING)
        _require_success(response, HTTPStatus.CONFLICT, HTTPStatus.GONE)
        return next(iter(_wake_ups(subscription, response)), None) if response.is_success else None

    async def acknowledge(self, wake_up: WakeUp) -> None:
        _require_success(await self._on_lease(wake_up, "DELETE"), *_LEASE_IS_OVER)

    async def hide(self, wake_up: WakeUp, seconds: int) -> bool:
        """Has it delivered again after `seconds`. False if it will have expired by then."""
        response = await self._on_lease(wake_up, "PATCH", json={"visibilityTimeoutSeconds": seconds})
        _require_success(response, HTTPStatus.BAD_REQUEST, *_LEASE_IS_OVER)
        return response.status_code != HTTPStatus.BAD_REQUEST

    async def _on_lease(self, wake_up: WakeUp, method: str, **options: Any) -> httpx.Response:
        path = f"/lease/{quote(wake_up.receipt, safe='')}"
        return await self._consume(wake_up.subscription, method, path, {}, **options)

    async def _consume(
        self, of: Subscription, method: str, path: str, headers: dict[str, str], **options: Any
    ) -> httpx.Response:
        url = f"{self.url_in(of.region)}/topic/{of.topic}/consumer/{quote(of.group, safe='')}{path}"
        response = await self._send(method, url, headers, of.deployment_id, **options)
        if response.status_code == HTTPStatus.NOT_FOUND and is_vercels(of.deployment_id):
            # What was published to no deployment is not found within one.
            return await self._send(method, url, headers, "", **options)
        return response

    async def _send(
        self, method: str, url: str, headers: dict[str, str], deployment_id: str, **options: Any
    ) -> httpx.Response:
        async def attempt() -> httpx.Response:
            bearer = {"authorization": f"Bearer {await self._tokens.current()}"}
            return await send(self._http, _SERVICE, method, url, headers=headers | bearer, **options)

        if is_vercels(deployment_id):
            headers = headers | {"vqs-deployment-id": deployment_id}
        response = await attempt()
        # The token may have been rotated meanwhile.
        return await attempt() if response.status_code in (401, 403) else response


def _require_success(response: httpx.Response, *also: int) -> None:
    if not response.is_success and response.status_code not in also:
        raise ServiceError(f"{_SERVICE} answered", response)


def _wake_ups(subscription: Subscription, response: httpx.Response) -> list[WakeUp]:
    try:
        return [
            WakeUp(
                subscription,
                fields["messageId"],
                fields["receiptHandle"],
                int(fields["deliveryCount"]),
                Reference.parse(base64.b64decode(fields["body"])),
            )
            for fields in map(json.loads, filter(bytes.strip, response.content.splitlines()))
        ]
    except (ValueError, TypeError, KeyError):
        raise ServiceError(f"{_SERVICE} sent something unreadable with", response) from None
