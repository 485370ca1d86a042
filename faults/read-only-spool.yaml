description: Makes the scheduler's spool refuse changes.
primitive: read-only
