"""The master: the queue, the hosts, and the decisions that join them."""
