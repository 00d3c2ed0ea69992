//go:build !linux

package cli

// suspendBetweenLocks leaves Ctrl-Z to the system. A process that has caught TSTP could not stop as its shell expects.
func suspendBetweenLocks() {}
