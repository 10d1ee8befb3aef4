import time
from datetime import UTC, datetime


class Clock:
    """Real time, plus what a test has skipped."""

    def __init__(self):
        self.skipped = 0.0

    def time(self):
        return time.time() + self.skipped

    def now(self):
        return datetime.fromtimestamp(self.time(), UTC)

    monotonic = time
