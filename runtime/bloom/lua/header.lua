-- Included by the other scripts. KEYS[1] is the filter in use and KEYS[2] the one being built.
-- A filter carries its own size, so builds that disagree about it still set and test the same bits.
local HEADER = 32

-- Returns a filter's number of bits, number of hashes and mark, or nothing. Deletes what is not a whole filter.
local function filter(key)
	local header = redis.pcall("getrange", key, 0, HEADER - 1)
	if type(header) == "string" then
		local bits, hashes, mark = string.match(header, "^bloom1(%d%d%d%d%d%d%d%d%d%d)(%d%d)(.+)$")
		-- The base keeps miniredis from reading the leading zeros as octal.
		bits, hashes = tonumber(bits or "0", 10), tonumber(hashes or "0", 10)
		if bits > 0 and redis.call("strlen", key) == HEADER + bits / 8 and redis.call("pttl", key) > 0 then
			return bits, hashes, mark
		end
	end
	redis.call("del", key)
end

local function position(first, step, i, bits)
	return HEADER * 8 + (first + i * step) % bits
end
