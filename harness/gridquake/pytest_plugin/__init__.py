"""The pytest plugin, which collects scenario files as `chaos` tests and provides the `cluster` fixture."""
