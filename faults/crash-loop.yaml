description: Kills daemons again a second after each restart.
primitive: kill
every: 1s
