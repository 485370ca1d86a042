description: Succeeds, and leaves a child running.
ending: leave-child
