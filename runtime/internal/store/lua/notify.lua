-- KEYS[1]: the register of keepers. ARGV[2...]: the channel; the notice, before and after its
-- number; then the families of the evicted keys, or none for all.
-- Returns the register's id, then each process that keeps one of the families and the ms that are
-- left of its lease. It publishes nothing if nobody does.
local reply = { redis.call("hget", KEYS[1], "id") or "" }
local kept = #ARGV < 5
for i = 5, #ARGV do
	kept = kept or tonumber(redis.call("hget", KEYS[1], "family:" .. ARGV[i]) or 0) > now
end
if not kept then
	return reply
end

local register = redis.call("hgetall", KEYS[1])
for i = 1, #register, 2 do
	local process, lease = register[i]:match("^process:(.+)"), register[i + 1]
	local left = process and tonumber(lease:match("^%d+") or 0) - now or 0
	local keeps = #ARGV < 5
	for j = 5, #ARGV do
		keeps = keeps or left > 0 and lease:find(" " .. ARGV[j] .. " ", 1, true)
	end
	if keeps and left > 0 then
		table.insert(reply, process)
		table.insert(reply, text(left))
	end
end
if #reply > 1 then
	open(KEYS[1], "hdel")
	-- If PUBLISH is forbidden, the keepers see a number that they never got, and drop everything.
	local number = text(redis.call("hincrby", KEYS[1], "notices", 1))
	redis.pcall("publish", ARGV[2], ARGV[3] .. string.rep("0", 16 - #number) .. number .. ARGV[4])
end
return reply
