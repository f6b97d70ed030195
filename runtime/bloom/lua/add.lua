-- ARGV: the member's two hashes.
-- A filter that cannot take the member, as when Redis is out of memory, is deleted.
for _, key in ipairs(KEYS) do
	local bits, hashes = filter(key)
	for i = 0, (hashes or 0) - 1 do
		if type(redis.pcall("setbit", key, position(tonumber(ARGV[1]), tonumber(ARGV[2]), i, bits), 1)) == "table" then
			redis.call("del", key)
			break
		end
	end
end
return 1
