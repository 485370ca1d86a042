"""What `docker` and `local` share: a sidecar watches each host, and makes its faults."""
