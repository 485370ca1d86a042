description: Leaves each host a twentieth of one core.
primitive: cpu
percent: 5
