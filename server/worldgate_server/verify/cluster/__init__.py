"""The processes under test, the proxies between them, and what goes wrong with both."""
