"""The schedulers under test: how to submit to each, control it and observe it, and what it promises."""
