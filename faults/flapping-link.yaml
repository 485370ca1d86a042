description: A black hole that comes and goes each second.
primitive: drop
every: 1s
