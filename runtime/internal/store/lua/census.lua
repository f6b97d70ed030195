-- KEYS: the shared state; the processes, by the ends of their leases.
return { redis.call("hgetall", KEYS[1]), redis.call("zrangebyscore", KEYS[2], now, "+inf") }
