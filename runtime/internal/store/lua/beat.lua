-- KEYS: the shared state; the builds and the processes, by the ends of their leases; the journal;
-- the register of keepers.
local state, builds, processes, journal, keepers = unpack(KEYS)
local random, process, build, manifest, known = ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6]
local lease, limit, starting = tonumber(ARGV[7]), tonumber(ARGV[8]), ARGV[9] == "1"
open(state, "hdel")
open(keepers, "hdel")
open(builds, "zrem")
open(processes, "zrem")
open(journal, "zrem")

-- Renew the leases, and say what this build is.
redis.call("zadd", builds, now + lease, build)
redis.call("zadd", processes, now + lease, process .. " " .. build)
redis.call("zremrangebyscore", processes, "-inf", now)
if manifest ~= "" and manifest ~= redis.call("hget", state, "build:" .. build) then
	redis.call("hset", state, "build:" .. build, manifest, "version", random)
end
redis.call("hsetnx", state, "version", random)
redis.call("hsetnx", keepers, "id", random)

-- Take over the records whose owners have gone silent.
local due = redis.call("zrangebyscore", journal, "-inf", now, "limit", 0, limit)
for _, record in ipairs(due) do
	redis.call("zadd", journal, now + lease, record)
end

-- The state is sent only when it has changed, so that a heartbeat's cost does not grow with it.
return {
	redis.call("hget", state, "version") ~= known and redis.call("hgetall", state) or {},
	redis.call("zrangebyscore", builds, now, "+inf"),
	{ redis.call("hget", keepers, "id") },
	due,
	starting and redis.call("zrange", journal, 0, 4 * limit) or {},
}
