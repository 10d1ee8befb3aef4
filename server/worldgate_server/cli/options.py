"""Flags that several commands share. None means not given, so the environment or the file decides."""

from pathlib import Path
from typing import Annotated

from typer import Option

Config = Annotated[Path | None, Option(envvar="WORLDGATE_CONFIG", help="A TOML file of settings.")]
Host = Annotated[str | None, Option(help="The address to listen on.", show_default="127.0.0.1")]
GrpcPort = Annotated[int | None, Option(help="0 takes any free port.", show_default="7410")]
HttpPort = Annotated[int | None, Option(help="0 takes any free port.", show_default="7411")]
LogLevel = Annotated[str | None, Option(help="debug, info, warning or error.", show_default="info")]
TimeSkipping = Annotated[
    bool | None,
    Option("--allow-time-skipping", help="Let admin tokens move a namespace's clock forward, for tests."),
]
