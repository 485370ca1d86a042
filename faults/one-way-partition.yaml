description: Drops the connections that the hosts open to their peers. Connections that the peers open still work.
primitive: drop
one_way: true
