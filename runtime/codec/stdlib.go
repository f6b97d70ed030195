package codec

import (
	"math/big"
	"net/url"
)

// This file serves the standard types with hidden fields whose marshalers are missing, slow or inexact.

const (
	bigUnset = iota // zero without digits, which reflect.DeepEqual tells from a computed zero
	bigPositive
	bigNegative
)

// BigInt writes n.
func (e *Encoder) BigInt(n *big.Int) {
	switch {
	case n.Bits() == nil:
		e.byte(bigUnset)
		return
	case n.Sign() < 0:
		e.byte(bigNegative)
	default:
		e.byte(bigPositive)
	}
	size := (n.BitLen() + 7) / 8
	e.Uint(uint64(size))
	if e.fits(size) {
		e.buf = append(e.buf, make([]byte, size)...)
		n.FillBytes(e.buf[len(e.buf)-size:])
	}
}

// BigInt reads what Encoder.BigInt wrote.
func (d *Decoder) BigInt(n *big.Int) {
	sign := d.byte()
	if sign == bigUnset {
		return
	}
	if sign > bigNegative {
		d.pos = failed
	}
	n.SetBits([]big.Word{}).SetBytes([]byte(d.take(d.Uint())))
	if sign == bigNegative {
		n.Neg(n)
	}
}

// CloneBigInt gives n digits of its own.
func CloneBigInt(n *big.Int) {
	digits, negative := n.Bits(), n.Sign() < 0
	CloneSlice(&digits)
	n.SetBits(digits)
	if negative {
		n.Neg(n)
	}
}

// maxDecimalBits is where keys switch to hexadecimal, whose cost is linear.
const maxDecimalBits = 1024

// BigInt writes n as one part, like Int.
func (k *Key) BigInt(n *big.Int) {
	switch {
	case !k.part(n.BitLen() / 4):
	case n.BitLen() <= maxDecimalBits:
		k.buf = n.Append(k.buf, 10)
	default:
		k.buf = n.Append(append(k.buf, "0x"...), 16)
	}
}

// Userinfo writes u, keeping an empty password apart from none.
func (e *Encoder) Userinfo(u *url.Userinfo) {
	e.String(u.Username())
	if password, set := u.Password(); e.Present(set) {
		e.String(password)
	}
}

// Userinfo reads what Encoder.Userinfo wrote.
func (d *Decoder) Userinfo(u *url.Userinfo) {
	if name := d.String(); d.Bool() {
		*u = *url.UserPassword(name, d.String())
	} else {
		*u = *url.User(name)
	}
}

// Userinfo writes u as one part.
func (k *Key) Userinfo(u *url.Userinfo) {
	k.Open()
	k.String(u.Username())
	if password, set := u.Password(); set {
		k.String(password)
	}
	k.Close()
}
