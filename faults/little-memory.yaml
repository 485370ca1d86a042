description: Limits the hosts to 4 MiB more memory than they use now.
primitive: memory
spare_memory: 4MiB
