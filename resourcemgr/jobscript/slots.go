package jobscript

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

// Homes have quotas on files, so the ranks of a job share theirs. On NFS, appends from several nodes overwrite each
// other, and a client may write back all of a page in which it has changed one byte. Lustre may have no locks. So each
// rank has a slot of its own in such a file: one or more whole pages, at a place that follows from its number. What
// is unused is a hole.
//
// A slot starts with a line that starts with "@" and names its rank. So a reader needs no offsets, and can have the
// host leave out the holes.

// RankTable is the file of slots in the folder Path(directory, "ranks", task). runtime/rank.sh writes it.
const RankTable = "table"

// WriteSlot puts a line into the slot at an offset of a private file. It never shortens the file.
func WriteSlot(path string, offset int64, line string) error {
	return writeAt(path, offset, "@"+line+"\n")
}

func writeAt(path string, offset int64, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt([]byte(text), offset)
	return errors.Join(err, file.Close())
}

// ReadSlot returns the words of the slot at an offset, whose line must be short. An unused slot has none.
func ReadSlot(file io.ReaderAt, offset int64) []string {
	data := make([]byte, 512)
	size, _ := file.ReadAt(data, offset)
	line, _, _ := strings.Cut(string(data[:size]), "\n")
	if slots := Slots([]byte(line + "\n")); len(slots) > 0 {
		return slots[0]
	}
	return nil
}

// Slots returns the words of each slot in a file, with or without its holes.
func Slots(data []byte) (slots [][]string) {
	for line := range strings.Lines(string(data)) {
		if text, ok := strings.CutPrefix(strings.TrimLeft(line, "\x00"), "@"); ok && strings.HasSuffix(text, "\n") {
			slots = append(slots, strings.Fields(text))
		}
	}
	return slots
}

// RankProcess is where a rank runs.
type RankProcess struct {
	Rank, PID int
	Node      string
}

// ReadRanks reads a RankTable, whose lines are "@PID RANK NODE".
func ReadRanks(data []byte) (ranks []RankProcess) {
	for _, words := range Slots(data) {
		if len(words) != 3 {
			continue
		}
		pid, errPID := strconv.Atoi(words[0])
		rank, errRank := strconv.Atoi(words[1])
		if errPID == nil && errRank == nil {
			ranks = append(ranks, RankProcess{Rank: rank, PID: pid, Node: words[2]})
		}
	}
	return ranks
}

// RankSlot is one rank's part of its job's RankTable. It is zero for a process that no launcher has started.
type RankSlot struct {
	File   string
	Offset int64
}

// OwnRankSlot returns the slot of the rank that this process is part of.
func OwnRankSlot() RankSlot {
	offset, err := strconv.ParseInt(os.Getenv("SLIPWAY_RANK_OFFSET"), 10, 64)
	if err != nil {
		return RankSlot{}
	}
	return RankSlot{File: os.Getenv("SLIPWAY_RANK_FILE"), Offset: offset}
}

// Node returns the scheduler's name for the rank's node, or "".
func (s RankSlot) Node() string {
	file, err := os.Open(s.File)
	if err != nil {
		return ""
	}
	defer file.Close()
	if words := ReadSlot(file, s.Offset); len(words) == 3 {
		return words[2]
	}
	return ""
}

// RecordPID puts another pid on record, for a tool that stays and starts the program. The pid has the first 16 bytes.
func (s RankSlot) RecordPID(pid int) error {
	return writeAt(s.File, s.Offset, fmt.Sprintf("@%-15d", pid))
}
