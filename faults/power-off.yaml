description: Ends every process on the hosts, with no notice to their peers. Healing boots the hosts.
primitive: power-off
