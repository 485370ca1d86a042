description: Kills the scheduler's process that started the job.
ending: kill-runner
