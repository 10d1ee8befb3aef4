"""Wire protocols. Each is a thin layer over `worldgate_server.api`."""
