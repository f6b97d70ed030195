// Package methodkey makes the part of a key that identifies a method. The runtime stores under it, and cachegen explain
// prints it.
package methodkey

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"
)

// New tells methods of one name apart by their package's import path.
func New(name, importPath string) string {
	sum := sha256.Sum256([]byte(importPath + "\x00" + name))
	return name + "~" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5])[:6])
}
