package dap

import (
	"fmt"

	godap "github.com/google/go-dap"
)

const (
	// pageSize is the number of variables that a client gets if it names none. Many clients never do.
	pageSize = 1000
	// largestPage is the most that a relay lists at a time.
	largestPage = 10 * pageSize
	// mostRanges bounds the entries that stand for the rest of an array.
	mostRanges = 100
)

// span is a stretch of a container's variables.
type span struct{ first, count int }

// toTheEnd is the count of a span in a container whose length is not known.
const toTheEnd = 0

// within returns the part of a span that a client asks for, and whether it has anything.
func (s span) within(start, count int) (span, bool) {
	start, count = max(start, 0), max(count, 0)
	if s.count == toTheEnd {
		return span{s.first + start, count}, true
	}
	left := s.count - start
	if count == 0 || count > left {
		count = left
	}
	return span{s.first + start, count}, left > 0
}

// rest divides what follows a span's first page into ranges that end at round numbers.
func (s span) rest() (ranges []span) {
	if s.count == toTheEnd {
		return []span{{s.first + pageSize, toTheEnd}}
	}
	size := pageSize
	for s.count > size*mostRanges {
		size *= 10
	}
	for first, end := s.first+pageSize, s.first+s.count; first < end; {
		next := min((first/size+1)*size, end)
		ranges = append(ranges, span{first, next - first})
		first = next
	}
	return ranges
}

// furtherPages returns the entries that open to show what follows the first page of a span.
func (s *server) furtherPages(in reference, wanted span) (entries []godap.Variable) {
	for _, in.span = range wanted.rest() {
		name := fmt.Sprintf("[%d..%d]", in.span.first, in.span.first+in.span.count-1)
		if in.span.count == toTheEnd {
			name = fmt.Sprintf("[%d..]", in.span.first)
		}
		entry := godap.Variable{
			Name:               name,
			VariablesReference: s.handles.refer(in),
			PresentationHint:   &godap.VariablePresentationHint{Kind: "virtual", Attributes: []string{"readOnly"}},
		}
		if in.indexed {
			entry.IndexedVariables = in.span.count
		}
		entries = append(entries, entry)
	}
	return entries
}
