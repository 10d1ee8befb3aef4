"""What every operating command shares: the connection, its flags, and errors with their exit codes."""

import asyncio
import inspect
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Any

from google.protobuf.message import Message
from typer import BadParameter, Exit, Option

from worldgate import AccessDenied, CallError, Client, InvalidArgument, NotFound, Unavailable
from worldgate_server.cli.operate.output import Output, visible

Command = Callable[..., Coroutine[Any, Any, None]]

PAGE = 1000


class ExitCode(IntEnum):
    REFUSED = 1
    BAD_INPUT = 2
    NOT_FOUND = 3
    ACCESS_DENIED = 4
    UNAVAILABLE = 5
    RUN_UNSUCCESSFUL = 6


class CommandError(Exception):
    def __init__(self, message: str, code: ExitCode = ExitCode.BAD_INPUT) -> None:
        super().__init__(message)
        self.code = code


_CODES: dict[type[CallError], ExitCode] = {
    InvalidArgument: ExitCode.BAD_INPUT,
    NotFound: ExitCode.NOT_FOUND,
    AccessDenied: ExitCode.ACCESS_DENIED,
    Unavailable: ExitCode.UNAVAILABLE,
}
_REMEDIES = {
    "RUN_NOT_FOUND": "See 'worldgate runs list', and check --namespace.",
    "HOOK_NOT_FOUND": "See 'worldgate hooks list', and check --namespace.",
    "RUN_CONFLICT": "Choose another --id, or delete that run.",
    "UNAUTHENTICATED": "Set WORLDGATE_TOKEN, or work in the folder of 'worldgate dev'.",
    "PERMISSION_DENIED": "'worldgate token' mints a token with other scopes and namespaces.",
}
_PATIENCE_SECONDS = 5


def explained(error: CallError) -> CommandError:
    message = f"{error} {_REMEDIES.get(error.reason, '')}".strip()
    return CommandError(message, _CODES.get(type(error), ExitCode.REFUSED))


def complain(message: str) -> None:
    print(f"worldgate: {visible(message)}", file=sys.stderr)


@dataclass
class Session:
    client: Client
    output: Output

    async def items(
        self, request: Any, response_type: type[Message], field: str, limit: int = 0
    ) -> AsyncIterator[Any]:
        """The items of a list call, over all its pages or up to `limit`."""
        count, request.page.limit = 0, min(limit + 1, PAGE) if limit else PAGE
        while True:
            response: Any = await self.client.call(request, response_type)
            for item in getattr(response, field):
                if limit and count == limit:
                    self.output.note(f"These are the first {limit}. --limit 0 lists all.")
                    return
                count += 1
                yield item
            if not response.page.has_more:
                return
            request.page.cursor = response.page.cursor


def not_empty(value: str | None) -> str | None:
    """An unset shell variable must not send a command to the default gateway, namespace or queue."""
    if value == "":
        raise BadParameter("is empty")
    return value


def _shared_flags(
    *,
    as_json: Annotated[bool, Option("--json", help="Print JSON, one object a line.")] = False,
    address: Annotated[
        str | None,
        Option(help="The gateway's gRPC host:port.", show_default="WORLDGATE_ADDRESS", callback=not_empty),
    ] = None,
    namespace: Annotated[
        str | None, Option("--namespace", "-n", show_default="WORLDGATE_NAMESPACE", callback=not_empty)
    ] = None,
) -> None: ...


def remote(command: Command) -> Callable[..., None]:
    """Makes a Typer command of `async def command(session, ...)`, with the shared flags for the session."""

    async def connected(as_json: bool, address: str | None, namespace: str | None, **own: Any) -> None:
        try:
            client = Client(address, namespace=namespace, timeout=_PATIENCE_SECONDS)
        except ValueError as error:
            raise CommandError(str(error)) from None
        try:
            async with client:
                await command(Session(client, Output(as_json)), **own)
        except CallError as error:
            raise explained(error) from None
        except UnicodeEncodeError:
            raise CommandError("An argument is not valid UTF-8.") from None
        except (FileNotFoundError, PermissionError) as error:
            raise CommandError(f"Cannot read {error.filename}: {error.strerror}.") from None

    def run(**arguments: Any) -> None:
        try:
            asyncio.run(connected(**arguments))
        except CommandError as error:
            complain(str(error))
            raise Exit(error.code) from None

    _session, *own = inspect.signature(command).parameters.values()
    parameters = [*own, *inspect.signature(_shared_flags).parameters.values()]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    return run
