package template

import (
	"regexp"
	"strconv"
	"strings"

	"slipway/definitions/shell"
)

var percentCode = regexp.MustCompile(`%%|%(\d{0,2})([A-Za-z])`)

// percent fills in a file name such as out-%j.%3a from a list of LETTER=TEXT. A width pads a number
// with zeros, %% is a percent sign, and a letter that is not listed stays as it is.
func percent(a []any) (any, error) {
	meanings := map[string]string{}
	for _, item := range List(a[0]) {
		letter, meaning, _ := strings.Cut(text(item), "=")
		meanings[letter] = meaning
	}
	filled := percentCode.ReplaceAllStringFunc(text(a[1]), func(code string) string {
		if code == "%%" {
			return "%"
		}
		parts := percentCode.FindStringSubmatch(code)
		meaning, listed := meanings[parts[2]]
		if !listed {
			return code
		}
		width, _ := strconv.Atoi(parts[1])
		if _, isNumber := Number(meaning); isNumber && width > len(meaning) {
			return strings.Repeat("0", width-len(meaning)) + meaning
		}
		return meaning
	})
	return fromWord(shell.Word(filled)), nil
}
