description: Powers the hosts off and on again.
primitive: power-off
lasts: 0s
