"""Who is calling: a bearer token becomes a Principal by a static token, a JWT or the operator's check."""

from worldgate_server.auth.authenticator import Authenticator, Check
from worldgate_server.auth.principal import Principal
from worldgate_server.auth.settings import AuthSettings, JwtSettings, StaticToken

__all__ = ["AuthSettings", "Authenticator", "Check", "JwtSettings", "Principal", "StaticToken"]
