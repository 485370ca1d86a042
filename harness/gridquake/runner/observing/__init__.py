"""Watches a cluster while the steps run, and writes its history."""
