description: Lets daemons open only two more descriptors than they have open now.
primitive: descriptors
spare_descriptors: 2
