"""What the daemons use on a real machine: gRPC, child processes and a database file."""
