package parser

import (
	"regexp"
	"strconv"
	"strings"

	"slipway/definitions/internal/template"
)

// share is a name alone, for one core; NAME*4, for four; or NAME/0-3,8, for the cores of those numbers.
var share = regexp.MustCompile(`^([^*/]+)(?:/(\d[\d,-]*))?(?:\*(\d+))?$`)

// coresByName adds up a list of shares, in which a name may come several times.
func coresByName(value any) map[string]int {
	var cores map[string]int
	for _, item := range template.List(value) {
		parts := share.FindStringSubmatch(text(item))
		if parts == nil {
			continue
		}
		if cores == nil {
			cores = map[string]int{}
		}
		number, err := strconv.Atoi(parts[3])
		if err != nil {
			number = countNumbers(parts[2])
		}
		cores[strings.Clone(parts[1])] += number
	}
	return cores
}

// countNumbers counts those in a list such as 0-3,8. Anything that is not a range counts as one.
func countNumbers(list string) (count int) {
	for span := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(span, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		count += max(last-first, 0) + 1
	}
	return count
}
