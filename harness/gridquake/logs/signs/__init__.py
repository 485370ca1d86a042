"""Signs of trouble in logs. Each scheduler has a YAML table here, which says what its troubling lines mean."""
