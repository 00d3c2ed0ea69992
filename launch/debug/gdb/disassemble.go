package gdb

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"slipway/launch/debug/gdb/internal/mi"
)

const (
	// maxDisassembledBytes is the most bytes that are disassembled at once.
	maxDisassembledBytes = 1024
	// maxInstructionBytes is the most bytes that an instruction has.
	maxInstructionBytes = 15
)

// Disassemble returns exactly count instructions, the first of which is offset instructions from address.
func (d *Debugger) Disassemble(ctx context.Context, address uint64, offset, count int) ([]Instruction, error) {
	return inspect(ctx, d, func() ([]Instruction, error) {
		const limit = 10 * page
		if count < 0 || count > limit || offset > limit || offset < -limit {
			return nil, fmt.Errorf("at most %d instructions can be read, as far from the address", limit)
		}
		holder := d.libraries.find("", address)
		d.load(func(l *library) bool { return l == holder })
		all := append(d.before(address, max(0, -offset)), d.after(address, max(0, offset+count))...)
		return all[max(0, offset):][:count], nil
	})
}

func (d *Debugger) after(address uint64, count int) []Instruction {
	var all []Instruction
	// gdb gives nothing of a stretch whose end it cannot read.
	for size := uint64(maxDisassembledBytes); len(all) < count && size > 0; {
		some := d.decode(address, address+min(size, math.MaxUint64-address))
		if len(some) == 0 {
			size /= 2
			continue
		}
		all = append(all, some...)
		address = some[len(some)-1].end()
	}
	for ; len(all) < count; address++ {
		all = append(all, Instruction{Address: address})
	}
	return all[:count]
}

func (d *Debugger) before(address uint64, count int) []Instruction {
	var all []Instruction
	for size := uint64(maxDisassembledBytes); len(all) < count && size > 0; {
		some := d.leadingTo(address, min(size, address))
		if len(some) == 0 {
			size /= 2
			continue
		}
		all = append(some, all...)
		address = some[0].Address
	}
	unreadable := make([]Instruction, max(0, count-len(all)))
	for i := range unreadable {
		unreadable[i].Address = address - min(address, uint64(len(unreadable)-i))
	}
	return append(unreadable, all[max(0, len(all)-count):]...)
}

// leadingTo decodes about size bytes that end at an address. Instructions of varying length cannot
// be read backward, but a decoding that starts within one falls into step after a few.
func (d *Debugger) leadingTo(address, size uint64) []Instruction {
	for shift := range min(size, maxInstructionBytes) {
		some := d.decode(address-size+shift, address)
		if len(some) == 0 {
			break
		}
		if some[len(some)-1].end() == address {
			return some[len(some)/8:]
		}
	}
	return nil
}

func (i Instruction) end() uint64 {
	digits := 0
	for _, c := range i.Bytes {
		if c != ' ' {
			digits++
		}
	}
	return i.Address + uint64(max(1, digits/2))
}

func (d *Debugger) decode(from, to uint64) []Instruction {
	// Mode 5 has the bytes, and groups by line where there are lines.
	r, _ := d.send("-data-disassemble -s %#x -e %#x -- 5", from, to)
	var all []Instruction
	for _, group := range r.Get("asm_insns").Parts {
		members := group.Get("line_asm_insn").Parts
		if group.Has("address") {
			members = []mi.Value{group}
		}
		for _, m := range members {
			all = append(all, Instruction{
				Address: m.Address("address"),
				Bytes:   m.Str("opcodes"),
				Text:    readable(m.Str("inst")),
				Symbol:  readable(m.Str("func-name")),
				File:    cmp.Or(group.Str("fullname"), group.Str("file")),
				Line:    group.Int("line"),
			})
		}
	}
	slices.SortStableFunc(all, func(a, b Instruction) int { return cmp.Compare(a.Address, b.Address) })
	return all
}
