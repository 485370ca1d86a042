description: Stops daemons with SIGSTOP. Their jobs keep running, and their ports stay open.
primitive: freeze
