package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// Modes are the names of the modes.
var Modes = []string{string(fleet.On), string(fleet.Shadow), string(fleet.Off)}

// SetMode is runtime.Cache.SetMode. The mode must be one of [Modes].
func (n *Namespace) SetMode(ctx context.Context, method, mode string) error {
	if !n.hasHeartbeat() {
		return fmt.Errorf("no process of namespace %q has had a heartbeat, so none would obey; "+
			"regenerate and deploy with this version of cachegen", n.name)
	}
	if method != "" {
		if err := n.checkFamily(ctx, keys.MethodFamily(method)); err != nil {
			return err
		}
	}
	return n.store.SetMode(ctx, store.ModeSetting{Method: method, Mode: mode})
}

// modeOf returns a read's mode in processes that have these defaults. If they differ it is, for
// example, "on/shadow".
func (n *Namespace) modeOf(method string, defaults []fleet.Mode) string {
	settings := make(map[string]store.ModeSetting)
	for _, setting := range n.census.state.Modes {
		settings[setting.Method] = setting
	}
	var modes []string
	for _, unset := range defaults {
		mode := fleet.ModeOf(settings, method, unset)
		if getter := n.reads[method].getter; getter != "" {
			mode = fleet.BatchMode(mode, fleet.ModeOf(settings, getter, unset))
		}
		modes = append(modes, string(mode))
	}
	slices.Sort(modes)
	return strings.Join(slices.Compact(modes), "/")
}
