description: Exits with status 1 at once.
ending: 1
