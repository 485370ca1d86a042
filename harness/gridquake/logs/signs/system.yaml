# What systemd, the kernel, abrt and the C library say about any scheduler's daemons.
# A `{daemon}` must match `daemons` in the scheduler's own table.
signs:
  - kind: crash
    what: The {daemon} daemon crashed.
    next: >-
      Look for the core dump with `coredumpctl list` or `abrt-cli list`, and get its backtrace. Read the daemon's last
      lines.
    lines:
      - Process {number} ({daemon}) of user {number} dumped core
      - Process {number} ({daemon}) of user {number} terminated abnormally
      - Process {number} ({daemon}) of user {number} killed by {reason}
      - Saved core dump of pid {number} (*/{daemon}) to
      - Resource limits disable core dumping for process {number} ({daemon})
      - "{daemon}[{number}]: segfault at"
      - "{daemon}[{number}] general protection"
      - "{daemon}[{number}] trap {reason} ip"
      # The kernel names the thread, which may have a name of its own.
      - segfault at * in {daemon}[
      - "traps: * in {daemon}["
      - "{daemon}.service: Main process exited, code=dumped, status={reason}"
      - "{daemon}.service: Main process exited, code=killed, status=*/SEGV"
      - "{daemon}.service: Main process exited, code=killed, status=*/ABRT"
      - "{daemon}.service: Main process exited, code=killed, status=*/BUS"
      - "{daemon}.service: Main process exited, code=killed, status=*/FPE"
      - "{daemon}.service: Main process exited, code=killed, status=*/ILL"
      - "{daemon}.service: Failed with result 'core-dump'"
      # `systemctl status` prints these above the journal's lines.
      - "Main PID: {number} (code=dumped, signal={reason})"
      - "Main PID: {number} (code=killed, signal=SEGV)"
      - "Main PID: {number} (code=killed, signal=ABRT)"
  - kind: crash
    what: The {daemon} daemon aborted, because the C library found an error in it.
    next: Look for the core dump with `coredumpctl list`, and get its backtrace. Read the daemon's last lines.
    lines:
      - "*** Error in `*/{daemon}': {reason}: 0x*"
      - "*** glibc detected *** */{daemon}: {reason}: 0x*"
      - "{daemon}: *.c:{number}: *: Assertion {reason} failed.$"
      - double free or corruption (*)$
      - "free(): double free detected in tcache"
      - "free(): invalid pointer$"
      - "free(): invalid size$"
      - "free(): invalid next size (*)$"
      - "realloc(): invalid * size$"
      - "munmap_chunk(): invalid pointer$"
      - "malloc(): *corrupt*"
      - "malloc(): invalid *size"
      - "malloc(): unaligned * chunk detected"
      - "malloc_consolidate(): *chunk"
      - corrupted double-linked list
      - corrupted size vs. prev_size
      - "*** stack smashing detected ***"
      - "*** buffer overflow detected ***"
  - kind: crash
    what: The {daemon} daemon was killed, because its host or its unit had run out of memory.
    next: Read the kernel's table of processes at that time. Give the daemon more memory, or find what took the memory.
    lines:
      - "Out of memory: Kill* process {number} ({daemon})"
      - Killed process {number} ({daemon})
      - oom-kill:constraint=CONSTRAINT_NONE*,task={daemon},
      - "{daemon}.service: systemd-oomd killed"
      - sending SIG* to process {number} uid {number} "{daemon}"
  - kind: out-of-resources
    what: The kernel killed a process in the unit of {daemon}, because memory had run out.
    is_an_effect: true
    next: Read the kernel's log at that time, to see which process it was.
    lines:
      - "{daemon}.service: A process of this unit has been killed by the OOM killer"
      - "{daemon}.service: Failed with result 'oom-kill'"
  - kind: unresponsive
    what: The {daemon} daemon hung in the kernel.
    next: The kernel's call trace follows this line. A file system that hangs is the usual cause.
    lines:
      - task {daemon}:{number} blocked for more than {seconds} seconds
      - "soft lockup - CPU#{number} stuck for {seconds}s! [{daemon}:"
  - kind: unresponsive
    what: The {daemon} daemon stopped answering systemd's watchdog.
    next: Read the daemon's last lines, and look at the host's load at that time.
    lines:
      - "{daemon}.service*Watchdog timeout"
      - "{daemon}.service: Failed with result 'watchdog'"
  - kind: unresponsive
    what: The {daemon} daemon did not stop in time, so systemd killed the daemon.
    next: Read the daemon's last lines. Check that the daemon saved its state, and see TimeoutStopSec.
    lines:
      - "{daemon}.service: State 'stop-sigterm' timed out"
      - "{daemon}.service stop-sigterm timed out"
      - "{daemon}.service* Stopping timed out"
  - kind: unresponsive
    what: The {daemon} daemon was killed with SIGKILL.
    is_an_effect: true
    next: Look in the kernel's log for the OOM killer, and ask who else could have sent the signal.
    lines:
      - "{daemon}.service: Main process exited, code=killed, status=9/KILL"
  - kind: cannot-start
    what: The {daemon} daemon failed so often that systemd stopped starting it.
    next: Read the daemon's first error after a start. After the repair, run `systemctl reset-failed`.
    lines:
      - "{daemon}.service* Start request repeated too quickly"
      - start request repeated too quickly for {daemon}.service
      - "{daemon}.service: Failed with result 'start-limit"
  - kind: cannot-start
    what: The {daemon} daemon did not finish starting in time, so systemd stopped the daemon.
    next: Check that PIDFile in the unit is the daemon's own pid file. If the start is only slow, raise TimeoutStartSec.
    lines:
      - "{daemon}.service* Start operation timed out"
      - "{daemon}.service operation timed out"
  - kind: cannot-start
    what: systemd could not run the {daemon} daemon.
    next: Check the program, the user and the folders that the unit names, with `systemctl cat`.
    lines:
      - "{daemon}.service: Failed at step {reason}"
      - "{daemon}.service: Failed to locate executable {reason}"
      - "{daemon}: error while loading shared libraries: {reason}"
      - "{daemon}: symbol lookup error: {reason}"
  - kind: cannot-start
    what: The {daemon} daemon exited with an error.
    is_an_effect: true
    next: Read the daemon's own log just before that time. To see more, run the daemon in the foreground.
    lines:
      - "{daemon}.service*Main process exited, code=exited, status={nonzero}"
      - "{daemon}.service: Control process exited, code=exited*status={nonzero}"
      - "{daemon}.service: Failed with result 'exit-code'"
      - "Active: failed (Result: exit-code) since"
      - "{daemon}.service: Failed with result 'protocol'"
      - Unit {daemon}.service entered failed state
      - Failed to start {daemon}.service
  - kind: unresponsive
    what: systemd says that the unit of {daemon} failed.
    is_an_effect: true
    next: Read the unit's lines just before that time, with `journalctl -u`.
    lines:
      - "{daemon}.service: Failed with result {reason}"
  - kind: unresponsive
    what: systemd says that the daemon's unit has failed.
    is_an_effect: true
    next: Read the unit's lines just before that time, with `journalctl -u`.
    lines:
      - "Active: failed (Result: {reason}) since"
