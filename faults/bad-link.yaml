description: Jitter, loss and little bandwidth, all at once.
parts: [jittery-link, lossy-link, narrow-link]
