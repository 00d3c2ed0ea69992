package lines

import (
	"math"
	"strconv"
)

// Number reads the first field of text, and returns what follows it. It refuses NaN, and
// values so large that a sum of them could be infinite, since JSON has neither.
func Number(text []byte) (value float64, rest []byte, ok bool) {
	start := 0
	for start < len(text) && blank(text[start]) {
		start++
	}
	end, whole := start, int64(0)
	for ; end < len(text) && text[end]-'0' <= 9; end++ {
		whole = whole*10 + int64(text[end]-'0')
	}
	if end > start && end-start <= 18 && (end == len(text) || blank(text[end])) {
		return float64(whole), text[end:], true
	}
	for end < len(text) && !blank(text[end]) {
		end++
	}
	value, err := strconv.ParseFloat(string(text[start:end]), 64)
	return value, text[end:], err == nil && math.Abs(value) <= 1e30
}

// Numbers fills values from the first fields of text, and returns what follows them.
func Numbers(text []byte, values []float64) (rest []byte, ok bool) {
	for i := range values {
		if values[i], text, ok = Number(text); !ok {
			return nil, false
		}
	}
	return text, true
}

// Index reads digits alone, such as a rank or a line number, up to 999,999,999.
func Index(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 32)
	return int(n), err == nil && n < 1e9
}

func blank(c byte) bool { return c == ' ' || c == '\t' }
