"""The Function that Vercel Queues triggers. It has no public URL."""

import flows
from shared import world

from worldgate_server.vercel import Queue

app = Queue(world, [flows], max_duration=300)  # As `maxDuration` in vercel.json.
