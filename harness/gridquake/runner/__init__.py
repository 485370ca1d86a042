"""Carries out a scenario on a cluster, writes its history, and reaches a verdict."""
