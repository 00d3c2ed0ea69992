// Package rankset reads and writes sets of ranks, such as "0-2,5".
package rankset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
)

// Span is the numbers from From to To, inclusive.
type Span struct{ From, To int }

// Set is ranks or threads, in order.
type Set []Span

// Of joins neighbours. The numbers may repeat, and be in any order.
func Of(numbers ...int) Set {
	set := make(Set, len(numbers))
	for i, n := range numbers {
		set[i] = Span{n, n}
	}
	return set.joined()
}

// Below returns the ranks of a job that has so many.
func Below(count int) Set { return Set{{0, count - 1}} }

func (s Set) joined() (joined Set) {
	slices.SortFunc(s, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	for _, span := range s {
		if last := len(joined) - 1; last >= 0 && span.From <= joined[last].To+1 {
			joined[last].To = max(joined[last].To, span.To)
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}

// Parse reads "0,5-7". It gives nil for "all" and for no text.
func Parse(text string) (set Set, err error) {
	squeezed := document.Squeeze(text)
	if squeezed == "" || squeezed == "all" {
		return nil, nil
	}
	for part := range strings.SplitSeq(squeezed, ",") {
		first, last, isRange := strings.Cut(part, "-")
		if !isRange {
			last = first
		}
		from, errFrom := strconv.ParseUint(first, 10, 30)
		to, errTo := strconv.ParseUint(last, 10, 30)
		if errFrom != nil || errTo != nil || to < from {
			return nil, document.Mismatch(written, text)
		}
		set = append(set, Span{int(from), int(to)})
	}
	return set.joined(), nil
}

const written = `ranks such as "0,5-7", or "all"`

// Decode reads text as Parse does, a number, or a list of those.
func (s *Set) Decode(value any) (err error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var parts []string
	for _, item := range items {
		switch item.(type) {
		case string, int64, float64:
			parts = append(parts, fmt.Sprint(item))
		default:
			return document.Mismatch(written, value)
		}
	}
	*s, err = Parse(strings.Join(parts, ","))
	return err
}

// Schema describes the usual written form.
func (*Set) Schema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

// MarshalText writes the form that Parse reads.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is Parse.
func (s *Set) UnmarshalText(text []byte) (err error) {
	*s, err = Parse(string(text))
	return err
}

// Covers reports whether a rank is in a choice of ranks, where nil stands for all.
func (s Set) Covers(rank int) bool {
	return s == nil || slices.ContainsFunc(s, func(span Span) bool { return span.From <= rank && rank <= span.To })
}

// Numbers lists the members.
func (s Set) Numbers() (numbers []int) {
	for _, span := range s {
		for n := span.From; n <= span.To; n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// Without returns the members that are not in other.
func (s Set) Without(other Set) (rest Set) {
	for _, span := range s {
		for _, cut := range other {
			if end := min(cut.From-1, span.To); span.From <= end {
				rest = append(rest, Span{span.From, end})
			}
			span.From = max(span.From, cut.To+1)
		}
		if span.From <= span.To {
			rest = append(rest, span)
		}
	}
	return rest
}

// String writes "0-2,5".
func (s Set) String() string {
	parts := make([]string, len(s))
	for i, span := range s {
		parts[i] = strconv.Itoa(span.From)
		if span.To > span.From {
			parts[i] += "-" + strconv.Itoa(span.To)
		}
	}
	return strings.Join(parts, ",")
}

// Brief is String for a message, which ends a long one with dots.
func (s Set) Brief() string {
	const spelledOut = 20
	if len(s) > spelledOut {
		return s[:spelledOut].String() + ",..."
	}
	return s.String()
}

// Ranks writes "rank 3" or "ranks 0-2,5".
func (s Set) Ranks() string {
	if len(s) == 1 && s[0].From == s[0].To {
		return "rank " + s.Brief()
	}
	return "ranks " + s.Brief()
}
