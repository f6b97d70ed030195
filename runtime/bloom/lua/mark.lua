-- ARGV: the new filter's header; its size in bytes; the mark's TTL in ms; the rebuild period in ms, or 0 to build
-- regardless.
-- Starts an empty filter, to which writes add from now on. Returns false if another process is building or has just
-- built.
local period = tonumber(ARGV[4])
if period > 0 and (filter(KEYS[2]) or (filter(KEYS[1]) and redis.call("pttl", KEYS[1]) >= period)) then
	return false
end
redis.call("set", KEYS[2], ARGV[1], "px", ARGV[3])
redis.call("setbit", KEYS[2], tonumber(ARGV[2]) * 8 - 1, 0)
return 1
