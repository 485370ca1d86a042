"""The master, which keeps the queue and the list of hosts, and decides where each job runs."""
