description: Exits at once with 255, the highest possible status.
ending: 255
