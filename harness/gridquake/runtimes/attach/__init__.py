"""The `attach` runtime, which tests a running cluster as a guest, either locally or over ssh."""
