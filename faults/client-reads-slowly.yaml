description: Clients on the hosts read their replies at 1 KiB a second.
primitive: bandwidth
rate: 1KiB
one_way: true
replies_only: true
