description: Resets open connections, and new ones until healed.
primitive: reset
