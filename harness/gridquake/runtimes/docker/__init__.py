"""Runs hosts as containers. Each host joins the namespaces of a sidecar, which watches it and applies faults."""
