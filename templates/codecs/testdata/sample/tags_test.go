package sample

import (
	"math/big"
	"testing"
	"time"

	"github.com/cachegen/cachegen/runtime/codec"
)

func TestTagsCompareByUnderlyingValue(t *testing.T) {
	var k codec.Key
	IDTag(&k, 7)
	OctetTag(&k, 7)
	AnythingTag(&k, uint16(7))
	HugeTag(&k, Huge(*big.NewInt(7)))
	NullIDTag(&k, NullID{V: new(uint8(7)), Valid: true})
	NullIDTag(&k, NullID{V: new(uint8(7))})
	DateTag(&k, Date(time.Unix(0, 0).In(time.FixedZone("", 7200))))
	if got, want := string(k.Bytes()), ":7:7:7:7:7:!nil:1970-01-01T000000Z"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
