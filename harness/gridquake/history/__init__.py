"""What happened in a run: the only thing that invariants see."""
