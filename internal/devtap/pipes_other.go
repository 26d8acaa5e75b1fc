//go:build !linux

package devtap

// Open returns nil: only Linux says what a named pipe does that is open at both ends.
func Open(func()) *Tap { return nil }
