// Package hidden cannot be imported by the package under test.
package hidden

type Level int16

type Point struct {
	X, Y *int
	Tags []string
}

type Chain struct{ Next *Chain }
