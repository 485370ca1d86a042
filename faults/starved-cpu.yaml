description: Limits each host to 5% of one core.
primitive: cpu
percent: 5
