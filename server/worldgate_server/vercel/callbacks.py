"""Reads the three forms in which Vercel Queues pushes a message."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from worldgate_server.vercel.calls import Reference
from worldgate_server.vercel.queues import REGION, Subscription, WakeUp

_NAME = re.compile(r"[A-Za-z0-9_-]+")


@dataclass(frozen=True)
class Callback:
    subscription: Subscription
    message_id: str
    wake_up: WakeUp | None = None
    """None if it came without a lease, and has to be claimed."""
    lease_seconds: float = 0
    """What is known to be left of its lease."""


def read_callback(headers: Mapping[str, str], body: bytes, deployment_id: str) -> Callback:
    """Raises ValueError, which says what is wrong."""
    if headers.get("ce-type") == "com.vercel.queue.v2beta":
        routing = [headers.get(f"ce-vqs{name}") for name in ("queuename", "consumergroup", "messageid")]
    elif "application/cloudevents+json" in headers.get("content-type", ""):
        routing = _structured_routing(body)
    else:
        raise ValueError("This is not a callback of Vercel Queues.")
    topic, group, message_id = (each if isinstance(each, str) else "" for each in routing)
    if not (_NAME.fullmatch(topic) and _NAME.fullmatch(group) and message_id.strip(".")):
        raise ValueError("The callback needs a valid topic, consumer group and message ID.")
    # It becomes part of a host name that is sent the OIDC token.
    if (region := headers.get("ce-vqsregion", "")) and not REGION.fullmatch(region):
        raise ValueError("The callback's region is not valid.")
    subscription = Subscription(topic, group, region, deployment_id)
    if not (receipt := headers.get("ce-vqsreceipthandle")):
        return Callback(subscription, message_id)
    deliveries, lease_seconds = 1, 0.0
    with suppress(ValueError):
        deliveries = int(headers.get("ce-vqsdeliverycount", ""))
    with suppress(ValueError):
        deadline = datetime.fromisoformat(headers.get("ce-vqsvisibilitydeadline", ""))
        lease_seconds = deadline.timestamp() - time.time()
    wake_up = WakeUp(subscription, message_id, receipt, deliveries, Reference.parse(body))
    return Callback(subscription, message_id, wake_up, lease_seconds)


def _structured_routing(body: bytes) -> list[str | None]:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if (event := json.loads(body))["type"] == "com.vercel.queue.v1beta":
            return [event["data"][name] for name in ("queueName", "consumerGroup", "messageId")]
    raise ValueError("The body is not a com.vercel.queue.v1beta event.")
