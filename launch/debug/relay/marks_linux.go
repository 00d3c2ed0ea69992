package relay

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"slipway/resourcemgr/jobscript"
)

// marks is one rank's slot of the MarksFile.
type marks struct {
	at jobRank

	mu        sync.Mutex
	occasions []string
}

func (p jobRank) stacksFile(name string) string {
	return filepath.Join(p.file(jobscript.StacksFolder), name)
}

func marksOffset(rank int) int64 { return int64(rank) * int64(os.Getpagesize()) }

// add records an occasion. The first replaces what a restart or a requeue has left of the run before.
func (m *marks) add(occasion string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.occasions, occasion) {
		m.occasions = append(m.occasions, occasion)
	}
	line := fmt.Sprint(m.at.Rank, " ", strings.Join(m.occasions, " "))
	_ = jobscript.WriteSlot(m.at.stacksFile(MarksFile), marksOffset(m.at.Rank), line)
}

// lacking returns the ranks from the first one on that has had none of the occasions.
func (m *marks) lacking(ranks []int, occasions ...string) []int {
	file, err := os.Open(m.at.stacksFile(MarksFile))
	if err != nil {
		return ranks
	}
	defer file.Close()
	isWanted := func(word string) bool { return slices.Contains(occasions, word) }
	for len(ranks) > 0 && slices.ContainsFunc(jobscript.ReadSlot(file, marksOffset(ranks[0])), isWanted) {
		ranks = ranks[1:]
	}
	return ranks
}
