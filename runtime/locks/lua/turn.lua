-- KEYS: the lock; its queue of processes by arrival; when each of them last asked.
-- ARGV: this process; when it arrived; the lock marker; how long a silent process keeps its place, in ms;
-- its clock, in case an ACL forbids TIME.
-- Joins the queue, or stays in it, and returns whether this process is first.
local held = redis.pcall("get", KEYS[1])
if held and (type(held) ~= "string" or string.sub(held, 1, #ARGV[3]) ~= ARGV[3] or redis.call("pttl", KEYS[1]) < 0) then
	redis.call("del", KEYS[1])
end
if type(redis.pcall("zcard", KEYS[2])) == "table" or type(redis.pcall("hlen", KEYS[3])) == "table" then
	redis.call("del", KEYS[2], KEYS[3])
end

local time = redis.pcall("time")
local now = time[1] and time[1] * 1000 + math.floor(time[2] / 1000) or tonumber(ARGV[5])
local patience = tonumber(ARGV[4])
redis.call("zadd", KEYS[2], "nx", ARGV[2], ARGV[1])
redis.call("hset", KEYS[3], ARGV[1], string.format("%d", now))
redis.call("pexpire", KEYS[2], patience)
redis.call("pexpire", KEYS[3], patience)

while true do
	local first = redis.call("zrange", KEYS[2], 0, 0)[1]
	if first == ARGV[1] then
		return 1
	end
	if math.abs(now - (tonumber(redis.call("hget", KEYS[3], first) or 0) or 0)) <= patience then
		return false
	end
	redis.call("zrem", KEYS[2], first)
	redis.call("hdel", KEYS[3], first)
end
