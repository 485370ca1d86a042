description: Runs until a `finish` step names the job, and ignores SIGTERM.
waits: stubbornly
