"""A cluster that is already running, reached locally or over ssh. We are guests on it."""
