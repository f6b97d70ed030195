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
		"02" + "01234567" + "5ea955d2" + "c0" + "80a0f1c2b134" + "046b657931" + "726f77": {
			Payload: "row", Expires: 1_800_000_000_000, Lacked: "key1",
		},
	} {
		stored := string(e.marshal(key, fingerprint))
		var back Entry
		if got := hex.EncodeToString([]byte(stored)); got != want || !back.unmarshal(key, fingerprint, stored) || !reflect.DeepEqual(back, e) {
			t.Errorf("stored as %s, want %s; read back as %+v", got, want, back)
		}
	}
}

func TestLingeringEntriesHaveFencesOfTheirOwn(t *testing.T) {
	e := Entry{Lingers: true, FreshUntil: 1, Payload: strings.Repeat("compressible ", 10_000)}
	first, second := string(e.marshal(key, fingerprint)), string(e.marshal(key, fingerprint))
	var back Entry
	if Fence(first) == Fence(second) || len(first) > 1000 || !back.unmarshal(key, fingerprint, first) || !reflect.DeepEqual(back, e) {
		t.Errorf("stored %d bytes behind the fences %x and %x", len(first), Fence(first), Fence(second))
	}
}

func TestEveryChangeIsNoticed(t *testing.T) {
	stored := string(sample.marshal(key, fingerprint))
	var e Entry
	for bit := range 8 * len(stored) {
		b := []byte(stored)
		b[bit/8] ^= 1 << (bit % 8)
		if e.unmarshal(key, fingerprint, string(b)) || e.unmarshal(key, fingerprint, stored[:bit/8]) ||
			e.unmarshal(key, fingerprint^1<<(bit%64), stored) {
			t.Errorf("a change at bit %d was accepted", bit)
		}
	}
	if e.unmarshal(key+"0", fingerprint, stored) {
		t.Error("another key's entry was accepted")
	}
}

// The fuzzer gets a valid checksum for free, so that it reaches the fields behind it.
func FuzzUnmarshal(f *testing.F) {
	f.Add([]byte(string(sample.marshal(key, fingerprint))[flagsAt:]))
	f.Add([]byte{compressed, 0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Add([]byte{tagged, 0, 0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, body []byte) {
		b := binary.BigEndian.AppendUint32([]byte{plainFormat}, fingerprint>>32)
		b = append(binary.BigEndian.AppendUint32(b, checksum(fingerprint&(1<<32-1), key, string(body))), body...)
		var e Entry
		if e.unmarshal(key, fingerprint, string(b)); len(e.Payload) > max(MaxPayload, len(body)) || len(e.ResultTags) > len(body) {
			t.Errorf("%d bytes gave a payload of %d and %d tags", len(body), len(e.Payload), len(e.ResultTags))
		}
	})
}

func TestSealedEntryOpensOnlyWithItsKeyAtItsKey(t *testing.T) {
	ring := func(keys ...string) Keyring {
		var raw [][]byte
		for _, k := range keys {
			raw = append(raw, []byte(strings.Repeat(k, 32)))
		}
		ring, err := NewKeyring(raw)
		if err != nil {
			t.Fatal(err)
		}
		return ring
	}
	sealed := string(ring("a").Marshal(&sample, key, fingerprint))
	var back Entry
	if strings.Contains(sealed, "row") || !ring("b", "a").Unmarshal(&back, key, fingerprint, sealed) || !reflect.DeepEqual(back, sample) {
		t.Errorf("sealed as %q, and read back as %+v", sealed, back)
	}
	for name, opens := range map[string]bool{
		"with another key": ring("b").Unmarshal(&back, key, fingerprint, sealed),
		"without a key":    ring().Unmarshal(&back, key, fingerprint, sealed),
		"at another key":   ring("a").Unmarshal(&back, key+"0", fingerprint, sealed),
		"cut short":        ring("a").Unmarshal(&back, key, fingerprint, sealed[:5]),
		"in the clear":     ring("a").Unmarshal(&back, key, fingerprint, string(sample.marshal(key, fingerprint))),
	} {
		if opens {
			t.Errorf("an entry opened %s", name)
		}
	}
}
