description: Exits at once with the highest status that there is.
ending: 255
