#!/bin/sh
# Runs each fuzzer in turn: testdata/fuzz.sh [TIME-EACH [PATTERN]]
# Go keeps a failing input in the package's testdata/fuzz, where every later go test tries it.
set -eu
cd "$(dirname "$0")/.."
time=${1:-30s} status=0
for found in $(git grep --untracked -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | sed 's|/[^/]*:func |:|' | grep -e "${2:-.}"); do
	package=./${found%:*} name=${found#*:}
	if output=$(go test "$package" -run '^$' -fuzz "^$name\$" -fuzztime "$time" -fuzzminimizetime 20x -parallel "${FUZZ_PARALLEL:-1}" 2>&1); then
		printf 'ok\t%s %s\t%s executions\n' "$package" "$name" "$(printf '%s\n' "$output" | sed -n 's/.*execs: \([0-9]*\).*/\1/p' | tail -n 1)"
	else
		printf 'FAIL\t%s %s\n%s\n' "$package" "$name" "$output"
		status=1
	fi
done
exit "$status"
