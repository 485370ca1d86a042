"""What users write: scenarios, faults, payloads and topologies, and the errors in them."""
