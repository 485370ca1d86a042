description: Switches a black hole on and off each second.
primitive: drop
every: 1s
