"""Hosts as plain processes on this machine, with no Docker and no root."""
