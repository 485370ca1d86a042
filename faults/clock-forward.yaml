description: Steps the hosts' wall clock two minutes ahead. Healing steps the clock back.
primitive: clock
step: 2m
