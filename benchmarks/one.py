"""`python -m benchmarks.one MODULE:FUNCTION RESULT_FILE` takes one measure in a fresh process and folder."""

import json
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

import uvloop

if __name__ == "__main__":
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    measure = pkgutil.resolve_name(f"benchmarks.{sys.argv[1]}")
    # Not /tmp, which may be memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/var/tmp") as folder:
        Path(sys.argv[2]).write_text(json.dumps(uvloop.run(measure(Path(folder)))))
