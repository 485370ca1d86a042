"""The `local` runtime, which runs hosts as plain processes on this machine. It needs neither Docker nor root."""
