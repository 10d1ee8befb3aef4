"""Writes the OpenAPI document and the API reference from `buf build`'s output on standard input."""

import json
import sys
from pathlib import Path

from scripts.reference import markdown, openapi
from scripts.reference.proto import Proto

proto = Proto(sys.stdin.buffer.read())
Path(sys.argv[1]).write_text(json.dumps(openapi.document(proto), indent=1) + "\n")
Path(sys.argv[2]).write_text(markdown.page(proto))
