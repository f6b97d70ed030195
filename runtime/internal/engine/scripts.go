package engine

import (
	_ "embed" // the scripts

	"github.com/cachegen/cachegen/runtime/internal/sender"
)

var (
	//go:embed discard.lua
	discardLua string
	//go:embed watch.lua
	watchLua string
	//go:embed wake.lua
	wakeLua string
	//go:embed store.lua
	storeLua string
	//go:embed version.lua
	versionLua string

	discardScript = sender.NewScript(discardLua)
	watchScript   = sender.NewScript(watchLua)
	wakeScript    = sender.NewScript(wakeLua)
	storeScript   = sender.NewScript(wakeLua + storeLua)
	versionScript = sender.NewScript(versionLua)
)
