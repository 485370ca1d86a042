description: Does nothing and records nothing, for when there are thousands.
unwitnessed: [/bin/true]
