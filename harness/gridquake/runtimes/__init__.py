"""The runtimes, which provide a cluster's hosts, watch the hosts, and inject faults into them."""
