// Package multiprocess tests the guarantees with operating-system processes, which it kills, pauses and redeploys.
//
// The processes run the program in testdata/service, generated and built when a test first needs it. The test makes
// their calls over a pipe, and is also their database. So there is one clock, the rows outlive every fault, and a test
// can stop a call just before or after its commit.
package multiprocess
