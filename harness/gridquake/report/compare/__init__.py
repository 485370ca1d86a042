"""What changed between the runs of two builds."""
