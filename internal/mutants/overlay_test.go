package main

import "testing"

// An edit of the runtime that a mutant no longer fits shows here at once, and not only after the slow run.
func TestEveryMutantFitsTheRuntime(t *testing.T) {
	t.Chdir("../..")
	if _, err := writeOverlay(t.TempDir()); err != nil {
		t.Fatal(err)
	}
}
