"""Checks a test against the cluster that it will get, before anything starts."""
