description: Loses one packet in five.
primitive: lose
percent: 20
