description: Delays traffic by a random time from 0 to 400 ms each way.
primitive: latency
delay: 200ms
jitter: 200ms
