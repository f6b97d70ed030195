// Package greetings is the cached interface in the runtime's examples.
package greetings

import (
	"context"
	"fmt"
)

//go:generate go run ../../../cmd/cachegen

// Store has a greeting for each language.
//
//cache:wrap
type Store interface {
	//cache:get tags=language(code)
	Get(ctx context.Context, code string) (string, error)
	//cache:evict language(code)
	Set(ctx context.Context, code, greeting string) error
}

// Memory is an origin that prints when it is read.
type Memory map[string]string

// Get implements Store.
func (m Memory) Get(_ context.Context, code string) (string, error) {
	fmt.Println("the origin reads", code)
	return m[code], nil
}

// Set implements Store.
func (m Memory) Set(_ context.Context, code, greeting string) error {
	m[code] = greeting
	return nil
}
