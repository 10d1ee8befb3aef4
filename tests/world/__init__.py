"""The World's documented behaviour in depth, over plain gRPC. `tests/conformance` covers the transports."""
