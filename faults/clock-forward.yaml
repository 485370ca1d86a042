description: Steps the hosts' wall clock two minutes ahead. Healing steps it back.
primitive: clock
step: 2m
