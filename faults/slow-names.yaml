description: The hosts' name service answers after 800 ms.
primitive: names
delay: 800ms
