package http

// Only the test build has these, and go vet makes that build.
var cached, ctx, namesClamped = 1, 2, 3
