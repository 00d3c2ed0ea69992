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

func readAddress(text string) (uint64, error) {
	address, err := strconv.ParseUint(text, 0, 64)
	if err != nil {
		return 0, fault.New(fault.Invalid, "%.60q is not an address", text)
	}
	return address, nil
}

func disassemble(r *request, c *session, a *godap.DisassembleArguments) work {
	preferred, address, err := r.readReference(a.MemoryReference)
	if err != nil {
		return done(nil, err)
	}
	distance := max(a.InstructionOffset, -a.InstructionOffset)
	if a.InstructionCount < 0 || a.InstructionCount > maxInstructions || distance > maxInstructions {
		return done(nil, fault.New(fault.Limit,
			"up to %d instructions can be had at a time, and from as far away", maxInstructions))
	}
	rank, err := c.stoppedRank(preferred)
	if err != nil {
		return done(nil, err)
	}
	wait := debug.Ask(c.Session, rank, relay.Disassemble, relay.DisassembleParams{
		Address: address + uint64(a.Offset),
		Offset:  a.InstructionOffset,
		Count:   a.InstructionCount,
	})
	return func() (any, error) {
		listing, err := wait(r.ctx)
		instructions := make([]object, len(listing))
		var previousFile string
		for i, in := range listing {
			shown := object{
				"address":          fmt.Sprintf("%#x", in.Address),
				"instruction":      in.Text,
				"instructionBytes": in.Bytes,
				"symbol":           in.Symbol,
			}
			if in.Text == "" {
				shown["instruction"], shown["presentationHint"] = "??", "invalid"
			}
			if in.File != "" {
				shown["line"] = in.Line - r.lineShift()
			}
			if in.File != "" && in.File != previousFile {
				shown["location"] = r.source(c, rank, in.File)
			}
			instructions[i], previousFile = shown, in.File
		}
		return object{"instructions": instructions}, err
	}
}

// stoppedRank returns the preferred rank if it is stopped, and else the first one that is.
func (c *session) stoppedRank(preferred int) (int, error) {
	stopped := slices.DeleteFunc(c.Ranks(), func(rank debug.Rank) bool { return rank.Stop == nil })
	switch {
	case len(stopped) == 0:
		return 0, fault.New(fault.Conflict, "no rank is stopped; pause one first")
	case slices.ContainsFunc(stopped, func(rank debug.Rank) bool { return rank.Number == preferred }):
		return preferred, nil
	}
	return stopped[0].Number, nil
}
