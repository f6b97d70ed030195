-- KEYS[3]: the listed members' bits. ARGV: the next part of them; a TTL in ms.
redis.call("append", KEYS[3], ARGV[1])
return redis.call("pexpire", KEYS[3], ARGV[2])
