"""The API as generated from `proto/` by `make generate`."""
