"""A small, correct batch scheduler: the system that gridquake's invariants are tested against.

The master keeps the queue and decides; agents run what their latest orders say. Orders describe a
host's whole intended state, so a late, repeated or reordered message does no harm.

The package stands alone, and imports itself relatively, because its image holds nothing else.
"""
