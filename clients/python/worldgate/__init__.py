"""Durable workflows and queues."""
