description: Ends all that runs on the hosts, without a word to their peers. Healing boots them.
primitive: power-off
