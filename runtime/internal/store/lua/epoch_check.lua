-- KEYS: an epoch; its record. ARGV: the epoch's version before a load; then tags of its result.
-- Returns those of the tags that were evicted since, or false if the record of that is lost.
local epoch = redis.pcall("get", KEYS[1])
if epoch == ARGV[1] then
	return {}
end
local began = redis.pcall("zscore", KEYS[2], ARGV[1])
if type(began) ~= "string" or redis.call("zrange", KEYS[2], -1, -1)[1] ~= epoch then
	return false
end
local evicted = {}
for i = 2, #ARGV do
	local at = redis.call("zscore", KEYS[2], ARGV[i])
	if at and tonumber(at) > tonumber(began) then
		table.insert(evicted, ARGV[i])
	end
end
return evicted
