description: Stops daemons with SIGSTOP. Their jobs run on, and their ports stay open.
primitive: freeze
