# What systemd and the kernel say about any scheduler's daemons.
signs:
  - kind: crash
    what: The {daemon} daemon crashed.
    lines:
      - Process {number} ({daemon}) of user {number} dumped core
      - "{daemon}[{number}]: segfault at"
