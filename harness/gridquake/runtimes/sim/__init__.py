"""Virtual time: no threads, no sockets, and every choice drawn from one seed."""
