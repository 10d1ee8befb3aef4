"""The ways to reach Redis, behind one small interface."""

from worldgate_server.store.redis.interface import Command, CommandError, Redis

__all__ = ["Command", "CommandError", "Redis"]
