package multiprocess

// This file is compiled into the service too.

// Row is a row whose version grows with every write.
type Row struct {
	ID      int64
	Version int64
	Text    string
}

// Call asks a service to call a method of its wrapper for a row, or asks the database for the same.
type Call struct {
	Method string
	ID     int64
	// Process is the operating system's id of the service that asks the database.
	Process int
}

// Reply answers a Call.
type Reply struct {
	// Row is the zero Row if there is none.
	Row Row
	// Loaded is set if a read reached the database.
	Loaded bool
	// Backlog is set if a write returned while its process had evictions that had not reached Redis.
	Backlog bool
}

// Counters are some of a service's Stats.
type Counters struct {
	LocalHits     uint64
	BloomRefusals uint64
	LockWaits     uint64
	Misses        uint64
}
