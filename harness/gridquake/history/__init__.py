"""The history, which records what happened in a run. Invariants see nothing but the history."""
