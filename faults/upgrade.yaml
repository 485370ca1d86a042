description: Replaces the hosts' older build with the build under test, and keeps their spool.
primitive: upgrade
lasts: 0s
