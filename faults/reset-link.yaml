description: Resets open connections, and resets new connections until the fault is healed.
primitive: reset
