description: Fills the file system of the scheduler's spool.
primitive: fill-disk
