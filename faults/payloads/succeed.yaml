description: Succeeds at once.
