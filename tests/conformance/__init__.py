"""One behavioural suite for every way into the World.

`core/` holds the rules that any client can observe, and keeps to what go-workflow's `/rpc` can express.
`native/` holds what only the protobuf API has. To add a transport, see `transport.py`, and list it in
`conftest.py`.
"""
