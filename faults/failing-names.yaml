description: The hosts' name service fails each look-up, after 800 ms.
primitive: names
delay: 800ms
fails: true
