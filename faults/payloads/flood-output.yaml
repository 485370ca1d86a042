description: Writes 8 MiB to its output as fast as it can, and succeeds.
ending: flood
