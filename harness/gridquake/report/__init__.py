"""Results for people and for programs: the terminal, JSON and HTML."""
