description: Grows until it has used up its container's memory, and is killed.
ending: out-of-memory
