description: The hosts' requests reach their peers, and the replies vanish.
primitive: discard
one_way: true
replies_only: true
