description: Drops every packet between the hosts and their peers, without a word to either.
primitive: drop
