"""Where a cluster's hosts live, and how they are watched and broken."""
