"""Code that `docker` and `local` share. In both runtimes, a sidecar watches each host and injects its faults."""
