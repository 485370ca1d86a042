"""A small, correct batch scheduler. gridquake's invariants are tested against this system.

The master keeps the queue and makes the decisions. Each agent runs what its latest orders say. Orders describe the
whole intended state of a host, so a late, repeated or reordered message does no harm.

The package uses only relative imports of its own modules, because its image contains no other part of gridquake.
"""
