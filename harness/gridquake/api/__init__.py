"""What a test that is written in Python calls."""
