"""The Vercel World: Redis stays the truth, and Vercel Queues and QStash carry wake-ups. See docs/vercel.md.

commit ─ outbox ─ publisher ─┬─ Vercel Queues ─ push or poll ─ consumer ─ worker
                      │      └─ QStash ─ callback ─┐
                      └────────────────────────────┘
"""

from worldgate_server.vercel.functions import HTTP, QStash, VercelWorld
from worldgate_server.vercel.push import Queue

__all__ = ["HTTP", "QStash", "Queue", "VercelWorld"]
