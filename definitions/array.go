package definitions

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/internal/template"
)

// maxTasks is the most tasks that an array may have.
const maxTasks = 100_000

// Array is the tasks of an array job.
type Array struct {
	// Indices is sorted and has no repeats.
	Indices []int
	// Limit is the most tasks to run at once, or 0.
	Limit int
}

var (
	arrayForm = regexp.MustCompile(`^([^%]+)(?:%([1-9]\d{0,8}))?$`)
	indexSpan = regexp.MustCompile(`^(\d{1,9})(?:-(\d{1,9})(?::([1-9]\d{0,8}))?)?$`)
)

// ParseArray reads indices such as "1-100%10" or "1,5-9:2".
func ParseArray(text string) (*Array, error) {
	malformed := document.Mismatch(`indices such as "1-100", "1-100%10" or "1,5-9:2"`, text)
	parts := arrayForm.FindStringSubmatch(document.Squeeze(text))
	if parts == nil {
		return nil, malformed
	}
	number := func(digits string, fallback int) int {
		if parsed, err := strconv.Atoi(digits); err == nil {
			return parsed
		}
		return fallback
	}
	array := &Array{Limit: number(parts[2], 0)}
	for written := range strings.SplitSeq(parts[1], ",") {
		bounds := indexSpan.FindStringSubmatch(written)
		if bounds == nil {
			return nil, malformed
		}
		first := number(bounds[1], 0)
		last, step := number(bounds[2], first), number(bounds[3], 1)
		if last < first {
			return nil, fmt.Errorf("the range %s runs backwards", written)
		}
		if len(array.Indices)+(last-first)/step >= maxTasks {
			return nil, fmt.Errorf("has more than the limit of %d tasks", maxTasks)
		}
		for index := first; index <= last; index += step {
			array.Indices = append(array.Indices, index)
		}
	}
	slices.Sort(array.Indices)
	array.Indices = slices.Compact(array.Indices)
	return array, nil
}

// spans writes the indices as runs with a constant step.
func (a *Array) spans() []string {
	var spans []string
	for rest := a.Indices; len(rest) > 0; {
		length := min(2, len(rest))
		step := rest[length-1] - rest[0]
		for length < len(rest) && rest[length]-rest[length-1] == step {
			length++
		}
		spans, rest = append(spans, span(rest[0], rest[length-1], step)), rest[length:]
	}
	return spans
}

// String writes the array as ParseArray reads it.
func (a *Array) String() string {
	text := strings.Join(a.spans(), ",")
	if a.Limit > 0 {
		text += "%" + strconv.Itoa(a.Limit)
	}
	return text
}

// step returns the longest step with which one range has all the indices.
func (a *Array) step() int {
	step := 0
	for _, index := range a.Indices {
		for rest := index - a.Indices[0]; rest > 0; {
			step, rest = rest, step%rest
		}
	}
	return max(step, 1)
}

// Gaps returns how many other indices the shortest range has that has all of the array's.
func (a *Array) Gaps() int {
	return (a.Indices[len(a.Indices)-1]-a.Indices[0])/a.step() + 1 - len(a.Indices)
}

func span(first, last, step int) string {
	switch {
	case first == last:
		return strconv.Itoa(first)
	case step == 1:
		return fmt.Sprintf("%d-%d", first, last)
	}
	return fmt.Sprintf("%d-%d:%d", first, last, step)
}

func (a *Array) data() template.Data {
	if a == nil {
		return nil
	}
	data := withoutUnset(template.Data{"limit": int64(a.Limit), "count": int64(len(a.Indices))})
	first, last, step := a.Indices[0], a.Indices[len(a.Indices)-1], a.step()
	data["first"], data["last"], data["step"] = int64(first), int64(last), int64(step)
	data["spans"], data["indices"] = document.Anys(a.spans()), document.Anys(a.Indices)
	data["range"] = span(first, last, step)
	return data
}
