"""Checks a test against the cluster that the test will get, before anything starts."""
