package reports

import (
	"crypto/sha256"
	"fmt"

	"slipway/launch/rankset"
	"slipway/resourcemgr"
)

// maxFindings is the most that a job's record holds.
const maxFindings = 50

// weighed is a finding that the user is to see.
type weighed struct {
	resourcemgr.Message
	kind  string
	ranks []int
}

// merger joins the findings of one kind that have the same way through the program, whichever rank has them.
type merger struct {
	// known has nil for a finding that was counted, but not kept.
	known map[[sha256.Size]byte]*weighed
	// kept and counts are by severity.
	kept   map[resourcemgr.Severity][]*weighed
	counts map[resourcemgr.Severity]int
}

// add takes a rank's finding, which may be nil. Ranks must come in order. The first to have a finding gives its text.
func (m *merger) add(rank int, w *weighed) {
	if w == nil {
		return
	}
	if m.known == nil {
		*m = merger{map[[sha256.Size]byte]*weighed{}, map[resourcemgr.Severity][]*weighed{}, map[resourcemgr.Severity]int{}}
	}
	key := w.key()
	first, isKnown := m.known[key]
	if !isKnown {
		m.counts[w.Severity]++
		if len(m.kept[w.Severity]) < maxFindings {
			first = w
			m.kept[w.Severity] = append(m.kept[w.Severity], w)
		}
		m.known[key] = first
	}
	if first != nil && (len(first.ranks) == 0 || first.ranks[len(first.ranks)-1] != rank) {
		first.ranks = append(first.ranks, rank)
	}
}

// key leaves out a library's frames where the program's have lines, since those differ with a transport or a size.
func (w *weighed) key() [sha256.Size]byte {
	text := fmt.Appendln(nil, w.kind, w.Severity, w.Column)
	for _, call := range w.Stack {
		if call.File != "" || w.File == "" {
			text = fmt.Appendln(text, call)
		}
	}
	for _, related := range w.Related {
		if at := place(related.Stack); at >= 0 {
			text = fmt.Appendln(text, related.Message, related.Stack[at])
		}
	}
	return sha256.Sum256(text)
}

// messages returns the worst findings first, and how many did not fit.
func (m *merger) messages() (messages []resourcemgr.Message, omitted int) {
	for _, severity := range []resourcemgr.Severity{severityError, severityLeak} {
		for _, w := range m.kept[severity] {
			if len(messages) < maxFindings {
				w.Ranks = rankset.Of(w.ranks...).String()
				messages = append(messages, w.Message)
			}
		}
	}
	return messages, m.counts[severityError] + m.counts[severityLeak] - len(messages)
}
