"""A real machine: gRPC, child processes and a database file."""
