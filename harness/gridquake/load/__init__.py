"""Load runs: locust's users ask, a gateway gives their commands to the scheduler, and one history has it all."""
