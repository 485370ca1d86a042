description: Sends daemons SIGTERM. Healing waits for their supervisor to bring them back.
primitive: terminate
