description: Names a program that no host has.
unwitnessed: [/no/such/program]
