description: Steps the hosts' wall clock two minutes back. Healing steps it ahead.
primitive: clock
step: 2m
backwards: true
