"""Carries out each kind of step."""
