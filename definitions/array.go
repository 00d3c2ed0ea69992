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
	for span := range strings.SplitSeq(parts[1], ",") {
		bounds := indexSpan.FindStringSubmatch(span)
		if bounds == nil {
			return nil, malformed
		}
		first := number(bounds[1], 0)
		last, step := number(bounds[2], first), number(bounds[3], 1)
		if last < first {
			return nil, fmt.Errorf("the range %s runs backwards", span)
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
func (a *Array) spans() []any {
	var spans []any
	for rest := a.Indices; len(rest) > 0; {
		length := min(2, len(rest))
		step := rest[length-1] - rest[0]
		for length < len(rest) && rest[length]-rest[length-1] == step {
			length++
		}
		span := strconv.Itoa(rest[0])
		if length > 1 {
			span += "-" + strconv.Itoa(rest[length-1])
		}
		if step > 1 {
			span += ":" + strconv.Itoa(step)
		}
		spans, rest = append(spans, span), rest[length:]
	}
	return spans
}

func (a *Array) data() template.Data {
	if a == nil {
		return nil
	}
	data := withoutUnset(template.Data{"limit": int64(a.Limit), "count": int64(len(a.Indices))})
	data["first"], data["last"] = int64(a.Indices[0]), int64(a.Indices[len(a.Indices)-1])
	data["spans"], data["indices"] = a.spans(), document.Anys(a.Indices)
	return data
}
