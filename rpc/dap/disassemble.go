package dap

import (
	"fmt"
	"slices"
	"strconv"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
)

const maxInstructions = 10_000

// writeAddress gives a plain number, which editors calculate with. It names no rank,
// so the server remembers whose stack it came from.
func (s *server) writeAddress(rank int, address uint64) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owners == nil || len(s.owners) > maxInstructions {
		s.owners = map[uint64]int{}
	}
	s.owners[address] = rank
	return fmt.Sprintf("%#x", address)
}

func readAddress(text string) (uint64, error) {
	address, err := strconv.ParseUint(text, 0, 64)
	if err != nil {
		return 0, fault.New(fault.Invalid, "%.60q is not an address", text)
	}
	return address, nil
}

func disassemble(r *request, c *current, a *godap.DisassembleArguments) work {
	address, err := readAddress(a.MemoryReference)
	if count := a.InstructionCount; err == nil && (count < 0 || count > maxInstructions || max(a.InstructionOffset, -a.InstructionOffset) > maxInstructions) {
		err = fault.New(fault.Limit, "up to %d instructions can be had at a time, and from as far away", maxInstructions)
	}
	stopped := slices.DeleteFunc(c.Ranks(), func(rank debug.Rank) bool { return rank.Stop == nil })
	if err == nil && len(stopped) == 0 {
		err = fault.New(fault.Conflict, "no rank is stopped; pause one first")
	}
	if err != nil {
		return done(nil, err)
	}
	r.mu.Lock()
	owner := r.owners[address]
	r.mu.Unlock()
	rank := stopped[max(slices.IndexFunc(stopped, func(rank debug.Rank) bool { return rank.Number == owner }), 0)].Number
	wait := debug.Ask(c.Session, rank, relay.Disassemble, relay.Listing{Address: address + uint64(a.Offset), Offset: a.InstructionOffset, Count: a.InstructionCount})
	return func() (any, error) {
		listing, err := wait(r.ctx)
		instructions, file := make([]object, len(listing)), ""
		for i, in := range listing {
			shown := object{"address": fmt.Sprintf("%#x", in.Address), "instruction": in.Text, "instructionBytes": in.Bytes, "symbol": in.Symbol}
			if in.Text == "" {
				shown["instruction"], shown["presentationHint"] = "??", "invalid"
			}
			if in.File != "" {
				if shown["line"] = in.Line - r.lineShift(); in.File != file {
					shown["location"] = r.source(c, rank, in.File)
				}
			}
			instructions[i], file = shown, in.File
		}
		return object{"instructions": instructions}, err
	}
}
