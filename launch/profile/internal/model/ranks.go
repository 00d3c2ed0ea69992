package model

import (
	"fmt"
	"slices"
	"strings"
)

// Span is the numbers From to To, with both.
type Span struct{ From, To int }

// Spans is a set of ranks or threads, in order.
type Spans []Span

// SpansOf joins neighbours. The numbers may repeat, and be in any order.
func SpansOf(numbers []int) (spans Spans) {
	for _, n := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		if last := len(spans) - 1; last >= 0 && spans[last].To == n-1 {
			spans[last].To = n
		} else {
			spans = append(spans, Span{n, n})
		}
	}
	return spans
}

// Gaps returns the numbers from 0 to below count that are not in s.
func (s Spans) Gaps(count int) (gaps Spans) {
	next := 0
	for _, span := range append(slices.Clip(s), Span{count, count}) {
		if end := min(span.From, count); next < end {
			gaps = append(gaps, Span{next, end - 1})
		}
		next = max(next, span.To+1)
	}
	return gaps
}

// String writes "0-2,5".
func (s Spans) String() string {
	const spelledOut = 20
	var parts []string
	for _, span := range s[:min(len(s), spelledOut)] {
		if span.From == span.To {
			parts = append(parts, fmt.Sprint(span.From))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", span.From, span.To))
		}
	}
	if len(s) > spelledOut {
		parts = append(parts, "...")
	}
	return strings.Join(parts, ",")
}

// Ranks writes "rank 3" or "ranks 0-2,5".
func (s Spans) Ranks() string {
	if len(s) == 1 && s[0].From == s[0].To {
		return "rank " + s.String()
	}
	return "ranks " + s.String()
}

// File is a file of a run, and what its name says.
type File struct {
	Path         string
	Rank, Thread int
}
