"""The error that stops a gateway from starting."""


class StartupError(Exception):
    """One line for the operator, which names the setting or the remedy and holds no secret."""
