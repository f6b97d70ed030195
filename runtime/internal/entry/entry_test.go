package entry

import (
	"encoding/binary"
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
)

const (
	key         = "shop:users.Users.GetByID~abcdef:42"
	fingerprint = 0x0123456789abcdef
)

var sample = Entry{
	Kind: Null, Payload: "row", FreshUntil: 1_800_000_000_000, Versions: "\x02argument",
	ResultTags: []Tag{{Key: "shop:user~epoch", Version: "\x02ofresult"}},
}

// The format is stored: what one release wrote, every later one reads.
func TestFormatIsPinned(t *testing.T) {
	for want, e := range map[string]Entry{
		"01" + "01234567" + "85db5ee5" + "00" + "726f77": {Payload: "row"},
		"01" + "01234567" + "52d73dae" + "19" + "80a0f1c2b134" + "0902617267756d656e74" +
			"01" + "0f73686f703a757365727e65706f6368" + "026f66726573756c74" + "726f77": sample,
	} {
		stored := e.Marshal(key, fingerprint)
		var back Entry
		if got := hex.EncodeToString([]byte(stored)); got != want || !back.Unmarshal(key, fingerprint, stored) || !reflect.DeepEqual(back, e) {
			t.Errorf("stored as %s, want %s; read back as %+v", got, want, back)
		}
	}
}

func TestLingeringEntriesHaveFencesOfTheirOwn(t *testing.T) {
	e := Entry{Lingers: true, FreshUntil: 1, Payload: strings.Repeat("compressible ", 10_000)}
	first, second := e.Marshal(key, fingerprint), e.Marshal(key, fingerprint)
	var back Entry
	if Fence(first) == Fence(second) || len(first) > 1000 || !back.Unmarshal(key, fingerprint, first) || !reflect.DeepEqual(back, e) {
		t.Errorf("stored %d bytes behind the fences %x and %x", len(first), Fence(first), Fence(second))
	}
}

func TestEveryChangeIsNoticed(t *testing.T) {
	stored := sample.Marshal(key, fingerprint)
	var e Entry
	for bit := range 8 * len(stored) {
		b := []byte(stored)
		b[bit/8] ^= 1 << (bit % 8)
		if e.Unmarshal(key, fingerprint, string(b)) || e.Unmarshal(key, fingerprint, stored[:bit/8]) ||
			e.Unmarshal(key, fingerprint^1<<(bit%64), stored) {
			t.Errorf("a change at bit %d was accepted", bit)
		}
	}
	if e.Unmarshal(key+"0", fingerprint, stored) {
		t.Error("another key's entry was accepted")
	}
}

// The fuzzer gets a valid checksum for free, so that it reaches the fields behind it.
func FuzzUnmarshal(f *testing.F) {
	f.Add([]byte(sample.Marshal(key, fingerprint)[flagsAt:]))
	f.Add([]byte{compressed, 0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Add([]byte{tagged, 0, 0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, body []byte) {
		b := binary.BigEndian.AppendUint32([]byte{formatVersion}, fingerprint>>32)
		b = append(binary.BigEndian.AppendUint32(b, checksum(key, fingerprint, body)), body...)
		var e Entry
		if e.Unmarshal(key, fingerprint, string(b)); len(e.Payload) > max(MaxPayload, len(body)) || len(e.ResultTags) > len(body) {
			t.Errorf("%d bytes gave a payload of %d and %d tags", len(body), len(e.Payload), len(e.ResultTags))
		}
	})
}
