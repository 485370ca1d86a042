"""Real containers. Each host joins the namespaces of a sidecar, which watches and breaks it."""
