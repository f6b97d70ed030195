// Package lease takes, renews and releases locks with redislock, as calls that a sender can pipeline.
package lease

import (
	"encoding/base64"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/bsm/redislock"

	"github.com/cachegen/cachegen/runtime/internal/sender"
)

// Marker starts every token, and no entry. It never changes, so that builds with different formats respect each other's locks.
const Marker = "\x00lock:"

// IsToken reports whether a key's value is a lock.
func IsToken(value string) bool { return strings.HasPrefix(value, Marker) }

// Lease is one attempt to hold one key. Its token is never used for that key again, since obtaining twice would revive a revoked lock.
type Lease struct {
	// Obtain takes the key if it is empty. It is the caller's to run.
	Obtain *sender.Call

	key string
	ttl time.Duration
	// token is empty for a lease from an Issuer.
	token string
}

// New prepares a lease with a token of its own.
func New(key string, ttl time.Duration) *Lease {
	l := &Lease{key: key, ttl: ttl, token: tokenOf([2]uint64{rand.Uint64(), rand.Uint64()})}
	_, obtain := record([]string{key}, ttl, l.token)
	l.Obtain = obtain.call.AtMostOnce()
	return l
}

// Issuer makes leases that are obtained together with the others in their batch, under one token. Two of them on one key are then both
// held, and revoked together. That suits a load, for which a second holder costs a query, but not a lock that must exclude.
type Issuer struct{ TTL time.Duration }

// Lease prepares a lease.
func (i *Issuer) Lease(key string) *Lease {
	l := &Lease{key: key, ttl: i.TTL}
	l.Obtain = sender.Part(i, key, 0, l)
	return l
}

// Merge implements sender.Merger.
func (i *Issuer) Merge(parts []*sender.Call) *sender.Call {
	keys := make([]string, len(parts))
	for n, part := range parts {
		keys[n] = part.Data.(*Lease).key
	}
	_, obtain := record(keys, i.TTL, parts[0].Data.(*Lease).Token())
	return obtain.call.AtMostOnce()
}

// Verdict implements sender.Merger. redislock takes all the keys or none.
func (i *Issuer) Verdict(merged *sender.Call, _ int) (ok, known bool) {
	return merged.OK(), merged.OK() || merged.Err() != nil && !sender.IsWrongType(merged.Err())
}

func tokenOf(id [2]uint64) string {
	var random [16]byte
	binary.LittleEndian.PutUint64(random[:], id[0])
	binary.LittleEndian.PutUint64(random[8:], id[1])
	return string(base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, 32), Marker...), random[:]))
}

// Token is the key's value while the lease holds.
func (l *Lease) Token() string {
	if l.token != "" {
		return l.token
	}
	return tokenOf(l.Obtain.TripID())
}

// Renew returns a call that extends the lease, and is OK if it was still held.
func (l *Lease) Renew() *sender.Call {
	lock, r := record([]string{l.key}, l.ttl, l.Token())
	_ = lock.Refresh(recording{}, l.ttl, nil)
	return r.call
}

// Release returns a call that deletes the key if the lease still holds it.
func (l *Lease) Release() *sender.Call {
	lock, r := record([]string{l.key}, l.ttl, l.Token())
	_ = lock.Release(recording{})
	return r.call
}

// record has redislock obtain the keys from a recorder, which always succeeds. The real verdict is the reply to the recorded call.
func record(keys []string, ttl time.Duration, token string) (*redislock.Lock, *recorder) {
	r := &recorder{}
	lock, _ := redislock.New(r).ObtainMulti(recording{}, keys, ttl, &redislock.Options{Token: token})
	return lock, r
}
