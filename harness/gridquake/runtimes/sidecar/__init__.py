"""The program inside each sidecar container. It imports no other gridquake code, because its image has none."""
