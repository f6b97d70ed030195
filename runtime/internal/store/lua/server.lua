-- KEYS[1]: the record of this server. ARGV[2]: a random mark. ARGV[3]: the server that this process
-- saw here last. ARGV[4]: how long ago it last evicted, in ms. ARGV[5]: a mark that it has swept.
-- Returns the server's identity, the last mark, whether that is still to be swept, and whether the
-- server tells the time.
open(KEYS[1], "hdel")
local timed = time[1] and "1" or ""
local info = redis.pcall("info", "server")
local id = type(info) == "string" and info:match("run_id:(%x+)")
if not id then
	return { "", "", "", timed }
end

local record = redis.call("hmget", KEYS[1], "id", "mark", "marked", "swept")
local vouched, mark, marked, swept = record[1], record[2] or "", record[3] or 0, record[4] or ""
-- The data came from another server, which may have taken evictions that this one never saw.
local inherited = vouched and vouched ~= id
-- This process went on evicting at the old server after the sweep of this one began.
local misdirected = ARGV[3] ~= "" and ARGV[3] ~= id and now - ARGV[4] >= tonumber(marked)
if inherited or misdirected then
	mark = ARGV[2]
	redis.call("hset", KEYS[1], "id", id, "mark", mark, "marked", text(now))
elseif not vouched then
	redis.call("hset", KEYS[1], "id", id)
elseif ARGV[5] == mark and swept ~= mark then
	swept = mark
	redis.call("hset", KEYS[1], "swept", swept)
end
return { id, mark, swept ~= mark and "1" or "", timed }
