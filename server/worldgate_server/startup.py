"""What the parts of a starting gateway share. It imports nothing, so the command line can use it freely."""


class StartupError(Exception):
    """One line for the operator, which names the setting or the remedy and holds no secret."""


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
