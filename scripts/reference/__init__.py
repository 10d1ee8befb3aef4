"""Describes the API from its proto."""
