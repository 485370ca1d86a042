description: Keeps connections open but holds their data. Healing delivers the data.
primitive: stall
