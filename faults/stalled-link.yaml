description: Keeps connections open but holds their data, and delivers it when healed.
primitive: stall
