description: Lets each connection carry 8 KiB a second.
primitive: bandwidth
rate: 8KiB
