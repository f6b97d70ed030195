-- KEYS[1] only routes the script: a cluster client sends a plain PUBLISH to any node, even a dead one.
return redis.call("publish", ARGV[1], ARGV[2])
