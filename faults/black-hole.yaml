description: Drops every packet between the hosts and their peers. Neither side gets an error.
primitive: drop
