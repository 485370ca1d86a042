"""The `sim` runtime, which runs in virtual time. It uses no threads or sockets, and one seed decides every choice."""
