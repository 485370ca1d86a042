description: Kills the process that the scheduler started it from.
ending: kill-runner
