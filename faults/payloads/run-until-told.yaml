description: Runs until a `finish` step names the job, and then succeeds.
waits: until-told
