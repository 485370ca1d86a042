"""What is tested: how to submit to a scheduler, control it and observe it, and what it promises."""
