package template

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const maxHosts = 1 << 20

var hostExpression = regexp.MustCompile(`(?:[^,\[\s]|\[[^\]]*\])+`)

// expandHostlist turns "n[01-03,7],gpu1" into its host names.
func expandHostlist(list string) (any, error) {
	if strings.Count(list, "[") != strings.Count(list, "]") {
		return nil, fmt.Errorf("%q is not a list of hosts", list)
	}
	var hosts []any
	pending := hostExpression.FindAllString(list, -1)
	for len(pending) > 0 {
		var expanded []string
		for _, expression := range pending {
			before, rest, open := strings.Cut(expression, "[")
			if !open && len(expanded) == 0 {
				hosts = append(hosts, expression)
				continue
			}
			if !open {
				expanded = append(expanded, expression)
				continue
			}
			ranges, after, _ := strings.Cut(rest, "]")
			for span := range strings.SplitSeq(ranges, ",") {
				from, to, isRange := strings.Cut(span, "-")
				if !isRange {
					to = from
				}
				low, errLow := strconv.ParseUint(from, 10, 32)
				high, errHigh := strconv.ParseUint(to, 10, 32)
				if errLow != nil || errHigh != nil || high < low || int(high-low)+len(hosts)+len(expanded) > maxHosts {
					return nil, fmt.Errorf("%q is not a list of hosts", list)
				}
				for n := low; n <= high; n++ {
					expanded = append(expanded, fmt.Sprintf("%s%0*d%s", before, len(from), n, after))
				}
			}
		}
		pending = expanded
	}
	return hosts, nil
}
