description: The hosts' requests reach their peers, but the replies are lost.
primitive: discard
one_way: true
replies_only: true
