description: Delays traffic by 300 ms each way.
primitive: latency
delay: 300ms
