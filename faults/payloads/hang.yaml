description: Starts and then hangs. The job records no heartbeats and never ends.
waits: for-ever
