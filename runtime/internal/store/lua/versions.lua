-- Follows version.lua. Returns each key's version.
local versions = {}
for i, key in ipairs(KEYS) do
	versions[i] = version(key)
end
return versions
