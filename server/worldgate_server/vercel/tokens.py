"""Finds the OIDC token that Vercel Queues wants. Vercel rotates it, so it is looked up for every call."""

import inspect
import os
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

import jwt

from worldgate_server.vercel.calls import ServiceError

Provider = Callable[[], str | Awaitable[str | None] | None]


def on_vercel() -> bool:
    return os.environ.get("VERCEL") == "1"


class Tokens:
    def __init__(self, provider: Provider | None) -> None:
        self._provider = provider
        self._from_request = ""
        self._expires_at = 0.0

    def notice(self, headers: Mapping[str, str]) -> None:
        """Keeps the token of a Function's request. Anywhere else, any caller could set that header."""
        token = headers.get("x-vercel-oidc-token")
        if not token or token == self._from_request or not on_vercel():
            return
        try:
            expires_at = float(jwt.decode(token, options={"verify_signature": False})["exp"])
        except (jwt.PyJWTError, KeyError, TypeError, ValueError):
            return
        if expires_at > time.time():
            self._from_request, self._expires_at = token, expires_at

    async def current(self) -> str:
        try:
            token = (await self._provided() or self._found()).strip()
        except Exception as error:
            # Without its text, which may quote a token.
            raise ServiceError(f"The OIDC token could not be had ({type(error).__name__})") from None
        if not re.fullmatch(r"[!-~]+", token):
            raise ServiceError("There is no OIDC token. Set VERCEL_OIDC_TOKEN_FILE or VERCEL_OIDC_TOKEN.")
        return token

    async def _provided(self) -> str | None:
        answer = self._provider() if self._provider else None
        return await answer if inspect.isawaitable(answer) else answer

    def _found(self) -> str:
        if self._expires_at > time.time():
            return self._from_request
        if file := os.environ.get("VERCEL_OIDC_TOKEN_FILE"):
            return Path(file).read_text("utf-8-sig")
        return os.environ.get("VERCEL_OIDC_TOKEN", "")
