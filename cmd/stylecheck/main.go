// Stylecheck holds Go source to the habits in CONTRIBUTING.md that golangci-lint has no linter for.
// It takes the files to check, and exits with 1 if it has printed a finding.
package main

import (
	"fmt"
	"os"
)

func main() {
	status := 0
	for _, path := range os.Args[1:] {
		source, err := os.ReadFile(path)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
		findings, err := check(path, source)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
		for _, found := range findings {
			fmt.Printf("%s:%d: %s\n", path, found.line, found.message)
			status = 1
		}
	}
	os.Exit(status)
}
