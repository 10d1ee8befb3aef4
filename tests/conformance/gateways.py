"""How the gateways under test are set up."""

import json
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from tests.support import wait_until

RETENTION = timedelta(days=1)
RETENTIONS = {"weekly": timedelta(days=7), "forever": timedelta(0), "fleeting": timedelta(milliseconds=1)}
SETTINGS = {
    "base_url": "https://gateway.example/v1/workflow/",
    "retention": f"{RETENTION.total_seconds()}s",
    "retentions": json.dumps({name: f"{period.total_seconds()}s" for name, period in RETENTIONS.items()}),
    "routes": json.dumps({"render": "video"}),
}


@contextmanager
def running(*processes):
    """Starts gateways side by side, which is quicker than one after the other."""
    with ExitStack() as stack:
        for process in processes:
            stack.push(process.launch())
        for process in processes:
            wait_until(lambda process=process: process.ready in process.output or not process.running)
            assert process.running, process.output
        yield processes
