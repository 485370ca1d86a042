description: Sends daemons SIGTERM, and waits until they are back.
primitive: terminate
lasts: 0s
