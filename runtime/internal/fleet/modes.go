package fleet

import (
	"context"
	"maps"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// Mode is runtime.Mode.
type Mode string

// The modes.
const (
	On     Mode = "on"
	Shadow Mode = "shadow"
	Off    Mode = "off"
)

// Valid reports whether m is one of the modes.
func (m Mode) Valid() bool { return m == On || m == Shadow || m == Off }

// Mode returns the mode of the method with this name.
func (v *View) Mode(method string) Mode {
	if len(v.modes) == 0 {
		return v.defaultMode
	}
	return ModeOf(v.modes, method, v.defaultMode)
}

// ModeOf applies the later of a method's own setting and the namespace's, which is under "".
func ModeOf(settings map[string]store.ModeSetting, method string, unset Mode) Mode {
	setting := settings[""]
	if own := settings[method]; own.Stamp > setting.Stamp {
		setting = own
	}
	if mode := Mode(setting.Mode); mode.Valid() {
		return mode
	}
	return unset
}

// SetMode sets a method's mode, or with "" the namespace's, and returns once this process has it.
func (f *Fleet) SetMode(ctx context.Context, method string, mode Mode) error {
	if err := f.store.SetMode(ctx, store.ModeSetting{Method: method, Mode: string(mode)}); err != nil {
		return err
	}
	f.AwaitBeatAfter(ctx, clock.Now())
	return nil
}

// learnModes merges the settings in Redis with those that this process remembers, and restores the
// ones that Redis has lost.
func (f *Fleet) learnModes(
	stored []store.ModeSetting, remembered map[string]store.ModeSetting,
) map[string]store.ModeSetting {
	modes, lost := make(map[string]store.ModeSetting), maps.Clone(remembered)
	for _, setting := range stored {
		if setting.Stamp >= remembered[setting.Method].Stamp {
			modes[setting.Method] = setting
			delete(lost, setting.Method)
		}
	}
	for method, setting := range lost {
		modes[method] = setting
		if f.store.SetMode(f.workers.Context(), setting) != nil {
			f.version = "" // so that the next heartbeat tries again
		}
	}
	return modes
}

// BatchMode is the mode of a batch that uses a getter's entries: the more cautious of the two.
func BatchMode(own, getter Mode) Mode {
	if own == Off || getter == On {
		return own
	}
	return getter
}
