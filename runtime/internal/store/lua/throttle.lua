-- KEYS: the journal; each name's last whole eviction. ARGV[2...]: a name; the record that evicts it; the
-- shortest and the longest pause between two evictions, in ms.
-- Schedules the eviction unless one is still to come. While requests keep coming, the pause doubles.
open(KEYS[1], "zrem")
open(KEYS[2], "hdel")
local name, record, shortest, longest = ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])
local last, pause = (redis.call("hget", KEYS[2], name) or ""):match("^(%d+) (%d+)$")
last, pause = tonumber(last or 0), tonumber(pause or 0)
if last > now and last <= now + longest then
	return false
end
local due = math.max(now, math.min(last, now) + pause)
pause = now > last + 2 * pause and shortest or math.min(2 * pause, longest)
redis.call("hset", KEYS[2], name, text(due) .. " " .. text(pause))
redis.call("pexpire", KEYS[2], 4 * longest)
redis.call("zadd", KEYS[1], due, record)
return due == now
