description: Clients on the hosts hang up as each reply begins.
primitive: hang-up
one_way: true
replies_only: true
