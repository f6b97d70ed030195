package entry

import (
	"crypto/aes"
	"crypto/cipher"
)

// Keyring turns entries into what Redis holds, and back. An empty one does not encrypt. Otherwise
// the first key seals, and any key opens.
type Keyring []cipher.AEAD

// NewKeyring takes AES keys.
func NewKeyring(keys [][]byte) (Keyring, error) {
	var ring Keyring
	for _, key := range keys {
		block, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		ring = append(ring, aead)
	}
	return ring, nil
}

// Marshal returns the entry as it is stored at key.
func (ring Keyring) Marshal(e *Entry, key string, fingerprint uint64) []byte {
	plain := e.marshal(key, fingerprint)
	if len(ring) == 0 {
		return plain
	}
	return ring[0].Seal([]byte{encryptedFormat}, nil, plain, []byte(key))
}

// Unmarshal reads what is stored at key, and reports whether it is an intact entry of this key and
// fingerprint. With keys, an entry that is not encrypted is refused, since anybody could write it.
func (ring Keyring) Unmarshal(e *Entry, key string, fingerprint uint64, stored string) bool {
	if len(ring) == 0 {
		return e.unmarshal(key, fingerprint, stored)
	}
	if !Encrypted(stored) {
		return false
	}
	both := scratch.Get().(*[]byte)
	defer scratch.Put(both)
	for _, aead := range ring {
		*both = append(append((*both)[:0], key...), stored[1:]...)
		sealed := (*both)[len(key):]
		if plain, err := aead.Open(sealed[:0], nil, sealed, (*both)[:len(key)]); err == nil {
			return e.unmarshal(key, fingerprint, string(plain))
		}
	}
	return false
}
