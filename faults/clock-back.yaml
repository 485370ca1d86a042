description: Steps the hosts' wall clock two minutes back. Healing steps the clock ahead.
primitive: clock
step: 2m
backwards: true
