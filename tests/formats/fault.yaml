format: 1
description: Replies are late, now and then.
primitive: latency
delay: 200ms
jitter: 50ms
one_way: true
replies_only: true
every: 2s
lasts: promise.host_timeout
