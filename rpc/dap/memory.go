package dap

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
)

// memoryReference names a place in one rank's memory, such as 0x4052a0@3. The address alone would not do, since ranks
// often have the same ones. It is empty for the address 0.
func memoryReference(rank int, address uint64) string {
	if address == 0 {
		return ""
	}
	return fmt.Sprintf("%#x@%d", address, rank)
}

// readReference reads a memoryReference, or a plain address such as that of a frame's instruction.
func (s *server) readReference(text string) (rank int, address uint64, err error) {
	number, owner, hasRank := strings.Cut(text, "@")
	address, err = readAddress(number)
	if err != nil {
		return 0, 0, err
	}
	if !hasRank {
		return s.handles.rankAt(address), address, nil
	}
	rank, err = strconv.Atoi(owner)
	if err != nil {
		return 0, 0, fault.New(fault.Invalid, "%.60q is not an address with a rank, such as 0x4052a0@3", text)
	}
	return rank, address, nil
}

func readMemory(r *request, c *session, a *godap.ReadMemoryArguments) work {
	rank, address, err := r.readReference(a.MemoryReference)
	if err != nil {
		return done(nil, err)
	}
	address += uint64(a.Offset)
	wait := debug.Ask(c.Session, rank, relay.ReadMemory, relay.MemoryParams{Address: address, Count: a.Count})
	return func() (any, error) {
		memory, err := wait(r.ctx)
		return godap.ReadMemoryResponseBody{
			Address:         fmt.Sprintf("%#x", address),
			Data:            base64.StdEncoding.EncodeToString(memory.Data),
			UnreadableBytes: memory.Unreadable,
		}, err
	}
}
