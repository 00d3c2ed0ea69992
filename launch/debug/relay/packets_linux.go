package relay

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"slipway/launch/debug/gdb"
)

// interrupt is what gdb sends, between packets, to stop the program.
const interrupt = "\x03"

// packets reads one direction of gdb's remote protocol, and passes on all but interrupts.
type packets struct {
	from io.Reader
	// see gets each interrupt, and the start of each packet before that has been passed on in full.
	see    func(start string)
	start  []byte
	inside bool
	repeat bool
}

func (p *packets) Read(data []byte) (kept int, err error) {
	const enough, repeatBase = 64, 29
	n, err := p.from.Read(data)
	for _, c := range data[:n] {
		switch {
		case !p.inside && c == interrupt[0]:
			p.see(interrupt)
			continue
		case !p.inside:
			p.inside = c == '$' || c == '%'
			p.start = p.start[:0]
		case c == '#':
			p.inside, p.repeat = false, false
			p.see(strings.TrimPrefix(string(p.start), "Stop:"))
		case len(p.start) >= enough:
		case p.repeat:
			// After a *, this byte says how often the last one is repeated.
			repeats := bytes.Repeat(p.start[len(p.start)-1:], max(int(c)-repeatBase, 0))
			p.start = append(p.start, repeats...)
			p.repeat = false
		case c == '*' && len(p.start) > 0:
			p.repeat = true
		default:
			p.start = append(p.start, c)
		}
		data[kept] = c
		kept++
	}
	return kept, err
}

// readExit reads the packet that tells of a process's end. pid is 0 if it names none.
func readExit(packet string) (exit gdb.Exit, pid int, is bool) {
	var kind rune
	var number int
	n, _ := fmt.Sscanf(packet, "%c%x;process:%x", &kind, &number, &pid)
	switch {
	case n >= 2 && kind == 'W':
		return gdb.Exit{Code: number}, pid, true
	case n >= 2 && kind == 'X':
		return gdb.Exit{Signal: linuxSignal(number)}, pid, true
	}
	return exit, 0, false
}

// linuxSignal translates the numbers that gdb gives to signals on every system, where a signal can end a process.
func linuxSignal(number int) int {
	const firstRealTime, lastRealTime = 45, 75
	if number >= firstRealTime && number <= lastRealTime {
		return number - firstRealTime + 33
	}
	renumbered := map[int]int{10: 7, 12: 31, 23: 29, 30: 10, 31: 12, 32: 30, 33: 29, 77: 32, 78: 64}
	if linux, ok := renumbered[number]; ok {
		return linux
	}
	return number
}
