description: Starts, and then neither beats nor ends.
waits: for-ever
