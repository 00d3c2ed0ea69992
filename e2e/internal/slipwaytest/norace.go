//go:build !race

package slipwaytest

const raceEnabled = false
