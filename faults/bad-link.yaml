description: Adds jitter, loses packets and limits bandwidth, all at once.
parts: [jittery-link, lossy-link, narrow-link]
