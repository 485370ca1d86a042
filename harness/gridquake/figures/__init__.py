"""Works out the figures of a load run from the run's history alone."""
