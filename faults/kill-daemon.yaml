description: Kills daemons with SIGKILL. Healing waits for their supervisor to bring them back.
primitive: kill
