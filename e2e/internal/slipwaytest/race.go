//go:build race

package slipwaytest

const raceEnabled = true
