package pipeline

import (
	"testing"

	"github.com/cachegen/cachegen/internal/redistest"
)

func TestSlotAgreesWithRedis(t *testing.T) {
	server := redistest.StartCluster(t).Primaries[0]
	for _, key := range []string{"shop:users:42", "x{a}{b}", "{{a}}", "{}{a}", "open{", "shop:{shop:é}~waiters", ""} {
		if got, want := int64(Slot(key)), server.Do("cluster", "keyslot", key); got != want {
			t.Errorf("Slot(%q) = %d, want %d", key, got, want)
		}
	}
}
