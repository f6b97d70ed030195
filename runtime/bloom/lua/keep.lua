-- ARGV: a build's mark; its new TTL in ms, or 0 to give the build up.
local _, _, mark = filter(KEYS[2])
return mark == ARGV[1] and redis.call("pexpire", KEYS[2], ARGV[2])
