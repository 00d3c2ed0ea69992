package template

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Number reads a whole number from a value or its text.
func Number(value any) (int64, bool) {
	number, err := strconv.ParseInt(strings.TrimSpace(text(value)), 10, 64)
	return number, err == nil
}

// arithmetic is unset for what is no number, such as a scheduler's "unlimited".
// text/template turns the panic of a division by zero into an error.
func arithmetic(operate func(a, b int64) int64) function {
	return function{arguments: 2, call: func(args []any) (any, error) {
		a, okA := Number(args[0])
		b, okB := Number(args[1])
		if !okA || !okB {
			return nil, nil
		}
		return operate(a, b), nil
	}}
}

// comparison is false for an unset value, where the stock one fails.
func comparison(holds func(order int) bool) function {
	return function{arguments: 2, seesUnset: true, call: func(args []any) (any, error) {
		a, errA := strconv.ParseFloat(strings.TrimSpace(text(args[0])), 64)
		b, errB := strconv.ParseFloat(strings.TrimSpace(text(args[1])), 64)
		return errA == nil && errB == nil && holds(cmp.Compare(a, b)), nil
	}}
}

func sum(a []any) (any, error) {
	var total int64
	for _, item := range List(a[0]) {
		number, _ := Number(item)
		total += number
	}
	return total, nil
}

func hms(a []any) (any, error) {
	seconds, ok := Number(a[0])
	if !ok {
		return nil, fmt.Errorf("%v is not a number of seconds", a[0])
	}
	return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), nil
}

// clockTime is [[[DAYS-]HOURS:]MINUTES:]SECONDS. Torque puts a colon after the days.
var clockTime = regexp.MustCompile(`^(?:(?:(?:(\d+)[-:])?(\d+):)?(\d+):)?(\d+)$`)

// seconds undoes hms. It is unset for what is no time, such as a scheduler's "INFINITY".
func seconds(a []any) (any, error) {
	parts := clockTime.FindStringSubmatch(strings.TrimSpace(text(a[0])))
	if parts == nil {
		return nil, nil
	}
	var total int64
	for i, unit := range []int64{24 * 3600, 3600, 60, 1} {
		count, _ := Number(parts[i+1])
		total += count * unit
	}
	return total, nil
}

// size converts bytes to a unit, rounding up so that a job never gets less.
func size(a []any) (any, error) {
	power := slices.Index([]string{"B", "KB", "MB", "GB", "TB", "PB", "EB"}, strings.ToUpper(text(a[0])))
	bytes, ok := Number(a[1])
	if power < 0 || !ok {
		return nil, fmt.Errorf("cannot give %v bytes in %v", a[1], a[0])
	}
	unit := int64(1) << (10 * power)
	return (bytes + unit - 1) / unit, nil
}

var memoryAmount = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?) ?([kmgtp]?)(?:b|bytes)?$`)

// inBytes reads an amount such as 3160kb, 2G or "1.5 Gbytes", in powers of 1024. It is unset for anything else.
func inBytes(a []any) (any, error) {
	parts := memoryAmount.FindStringSubmatch(strings.TrimSpace(text(a[0])))
	if parts == nil {
		return nil, nil
	}
	amount, _ := strconv.ParseFloat(parts[1], 64)
	power := slices.Index([]string{"", "k", "m", "g", "t", "p"}, strings.ToLower(parts[2]))
	return int64(amount * float64(int64(1)<<(10*power))), nil
}
