package engine

import (
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/internal/sender"
)

// versionReads is the tag versions among a request's reads. A lone item's are matched in the order in which they were wanted, which
// needs no index; a batch's items often share tags, which are read once.
type versionReads struct {
	request    *Request
	shared     bool
	next       int
	resultTags bool
}

func (v *versionReads) want(tags []string) {
	for _, key := range tags {
		v.wantOne(key)
	}
}

func (v *versionReads) wantResultTags(tags []entry.Tag) {
	for _, tag := range tags {
		v.resultTags = true
		v.wantOne(tag.Key)
	}
}

func (v *versionReads) wantOne(key string) {
	if v.shared {
		if _, wanted := v.request.versionIndex[key]; wanted {
			return
		}
		if v.request.versionIndex == nil {
			v.request.versionIndex = make(map[string]int)
		}
		v.request.versionIndex[key] = len(v.request.reads)
	}
	v.request.want(key)
}

// is reports whether the key holds the version. A missing key matches nothing.
func (v *versionReads) is(key, version string) (bool, error) {
	v.next++
	at := v.next
	if v.shared {
		at = v.request.versionIndex[key]
	}
	if at >= len(v.request.reads) {
		return false, sender.ErrDown // an offline item's tags were not read
	}
	read := &v.request.reads[at]
	return read.Err == nil && read.Value != "" && read.Value == version, read.Err
}

func (v *versionReads) match(tags []string, recorded string) (current bool, err error) {
	current = len(recorded) == len(tags)*entry.VersionSize
	for n, key := range tags {
		version := ""
		if current {
			version = recorded[n*entry.VersionSize:][:entry.VersionSize]
		}
		same, err := v.is(key, version)
		if err != nil {
			return false, err
		}
		current = same
	}
	return current, nil
}

func (v *versionReads) matchResultTags(tags []entry.Tag) (bool, error) {
	for _, tag := range tags {
		if same, err := v.is(tag.Key, tag.Version); !same {
			return false, err
		}
	}
	return true, nil
}
