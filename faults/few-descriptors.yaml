description: Lets daemons open two descriptors more than they have.
primitive: descriptors
spare_descriptors: 2
