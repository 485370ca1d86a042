"""What a load run measured, worked out from its history alone."""
