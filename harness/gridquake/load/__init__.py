"""Load runs. Locust's users send requests, a gateway turns them into commands, and one history records everything."""
