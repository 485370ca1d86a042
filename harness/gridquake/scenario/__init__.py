"""Reads the files that users write (scenarios, faults, payloads and topologies), and reports the errors in them."""
