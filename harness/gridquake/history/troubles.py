"""The kinds of trouble that a log can show, worst first."""

from typing import Literal

Trouble = Literal[
    "crash",
    "cannot-start",
    "lost-job",
    "double-run",
    "unresponsive",
    "out-of-resources",
    "loop",
    "node-down",
    "node-drained",
    "unkillable",
    "undeliverable",
    "accounting",
    "communication",
    "stale-claim",
    "ignored-command",
    "job-failure",
    "configuration",
    "unknown-error",
    "unread",
]

# What to look at next, where nothing more exact is known.
NEXT: dict[Trouble, str] = {
    "crash": "Read the daemon's last lines before that time, and the host's journal. Look for a core dump.",
    "cannot-start": "Start the daemon in the foreground with more logging, and read its first error.",
    "lost-job": "Check that the daemon can write its saved state, and how the daemon was stopped.",
    "double-run": "Compare the logs of both hosts. Check whether the two runs damaged the job's output.",
    "unresponsive": "Look at the load on the daemon's host, and at the clients that send the most requests.",
    "out-of-resources": "Check the host's free memory and disk, and the daemon's limits.",
    "loop": "Read the log of the host where the attempts fail. Hold the job until the cause is mended.",
    "node-down": "Read the log and the journal of one of these hosts at that time, and check the network.",
    "node-drained": "Read the log of one of these hosts just before that time. Mend the cause, and put the hosts back.",
    "unkillable": "Look on the host for processes in the state D. A file system that hangs is the usual cause.",
    "undeliverable": "Read the log of the host that should have started the job.",
    "accounting": "Check that the accounting daemon and its database are up, and that the controller can reach them.",
    "communication": "Check the names, the clocks, the keys and the firewall of the hosts at both ends.",
    "stale-claim": "Compare the claim's idle time with the settings that should end the claim.",
    "ignored-command": "Check what state the job or the host is really in, and give the command again.",
    "job-failure": "Read the log of the job's host at that time, and the job's own error output.",
    "configuration": "Compare the setting that the line names on all the hosts.",
    "unknown-error": "Search for the message in the scheduler's manual and source.",
    "unread": "Open the file at that line. Check that part by itself, or read it yourself.",
}
