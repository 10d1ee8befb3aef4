"""Metrics and traces. Import each module where it is needed: most of them cost memory."""
