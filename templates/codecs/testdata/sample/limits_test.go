package sample

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/templates/codecs/codectest"
)

func wantFailure[T any](t *testing.T, c codectest.Codec[T], v T, want error) {
	t.Helper()
	var e codec.Encoder
	e.Reset(1 << 20)
	if c.Encode(&e, &v); !errors.Is(e.Err(), want) || len(e.Bytes()) > 1<<20+16 {
		t.Errorf("encoder: %v after %d bytes, want %v", e.Err(), len(e.Bytes()), want)
	}
	var k codec.Key
	if c.Key(&k, v); !errors.Is(k.Err(), want) {
		t.Errorf("key: %v, want %v", k.Err(), want)
	}
}

func TestCycles(t *testing.T) {
	var loop Loop
	loop = &loop
	wantFailure(t, LoopCodec, loop, codec.ErrTooDeep)

	branching := make(Lists, 2)
	branching[0], branching[1] = branching, branching
	wantFailure(t, ListsCodec, branching, codec.ErrTooDeep)
	var clone Lists
	if ListsCodec.Copy(&clone, &branching); &clone[0] == &branching[0] {
		t.Error("the top of a cyclic value was not copied")
	}

	maps := Maps{}
	maps["a"], maps["b"] = maps, maps
	wantFailure(t, MapsCodec, maps, codec.ErrTooDeep)

	wide := make(Lists, 100_000)
	wide[0] = wide
	wantFailure(t, ListsCodec, wide, codec.ErrTooLarge)
}

func TestManyPathsToOneNode(t *testing.T) {
	var graph Lists
	for range 100 {
		graph = Lists{graph, graph}
	}
	wantFailure(t, ListsCodec, graph, codec.ErrTooLarge)
}

func TestHugeSliceOfNothing(t *testing.T) {
	wantFailure(t, EmptyCodec, Empty{Marks: make([]struct{}, 1<<30)}, codec.ErrTooLarge)
}

func TestDepthLimitIsTheSameEverywhere(t *testing.T) {
	var deepest Lists
	for range codec.MaxDepth - 1 {
		deepest = Lists{deepest}
	}
	data := ListsCodec.Marshal(t, &deepest)
	if _, err := ListsCodec.Unmarshal(data); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	var clone Lists
	ListsCodec.Copy(&clone, &deepest)
	if codectest.Wipe(&clone); !bytes.Equal(ListsCodec.Marshal(t, &deepest), data) {
		t.Error("at the limit, the copy shares memory")
	}
	wantFailure(t, ListsCodec, Lists{deepest}, codec.ErrTooDeep)
	if _, err := ListsCodec.Unmarshal(append([]byte{2}, data...)); !errors.Is(err, codec.ErrTooDeep) {
		t.Errorf("past the limit: %v", err)
	}
}

// Each count is plausible on its own, but together they would allocate a thousand times the input.
func TestNestedCounts(t *testing.T) {
	data := bytes.Repeat(binary.AppendUvarint(nil, 50_000), codec.MaxDepth)
	ListsCodec.CheckBounded(t, append(data, make([]byte, 60_000)...))
}
