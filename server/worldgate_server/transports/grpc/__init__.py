"""Native gRPC: plain calls, the exchange, health and reflection."""

from worldgate_server.transports.grpc.server import GrpcServer

__all__ = ["GrpcServer"]
