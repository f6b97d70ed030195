-- Comes before each of the fleet's scripts. ARGV[1]: the caller's clock, in Unix ms.
-- Deadlines are on the server's clock, unless an ACL forbids TIME.
local time = redis.pcall("time")
local now = time[1] and time[1] * 1000 + math.floor(time[2] / 1000) or tonumber(ARGV[1])

local function text(number)
	return string.format("%d", number)
end

-- Lets the script write to a key. It deletes a key of another type, and it starts with a deletion,
-- after which Redis takes a script's writes even when it is out of memory.
local function open(key, remove)
	local reply = redis.pcall(remove, key, "")
	if type(reply) == "table" then
		if not reply.err:find("WRONGTYPE") then
			error(reply)
		end
		redis.call("del", key)
	end
end
