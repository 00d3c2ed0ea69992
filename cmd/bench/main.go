// Bench runs the benchmarks, one at a time, and prints their figures as a table. docs/performance.md has a selection.
// It fails if a benchmark fails, lacks its tools, or misses a target.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"slipway/cmd/bench/figure"
)

func main() {
	only := flag.String("only", ".", "a `pattern` for the names of the benchmarks")
	rounds := flag.Int("rounds", 5, "how often each is measured")
	flag.Parse()
	if err := run(*only, *rounds); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(only string, rounds int) error {
	test := exec.Command("go", "test", "-p=1", "-vet=off", "-timeout=0", "-run=^$",
		"-bench="+only, fmt.Sprintf("-benchtime=%dx", rounds), "slipway/...")
	test.Env = append(os.Environ(), "SLIPWAY_TEST_ALL=1")
	test.Stderr = os.Stderr
	output, err := test.StdoutPipe()
	if err != nil {
		return err
	}
	if err := test.Start(); err != nil {
		return err
	}
	figures, missed, otherOutput := printTable(output)
	if err := test.Wait(); err != nil {
		return fmt.Errorf("%sgo test: %w", otherOutput, err)
	}
	if figures == 0 {
		return fmt.Errorf("no benchmark matches %q", only)
	}
	if missed > 0 {
		return fmt.Errorf("%d of %d figures miss their targets", missed, figures)
	}
	return nil
}

// printTable prints a row for each figure in the output of go test, as it comes.
func printTable(output io.Reader) (figures, missed int, otherOutput string) {
	fmt.Println(figure.Header)
	var others strings.Builder
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		f, isFigure := figure.Parse(lines.Text())
		if !isFigure {
			fmt.Fprintln(&others, lines.Text())
			continue
		}
		fmt.Println(f)
		figures++
		if f.Missed() {
			missed++
		}
	}
	return figures, missed, others.String()
}
