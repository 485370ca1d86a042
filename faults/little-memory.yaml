description: Leaves the hosts 4 MiB more memory than they use.
primitive: memory
spare_memory: 4MiB
