description: Does nothing and records nothing. Use this payload for thousands of jobs.
unwitnessed: [/bin/true]
