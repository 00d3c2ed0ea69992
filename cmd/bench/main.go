// Bench runs the benchmarks, one at a time, and prints their figures as the table of docs/performance.md.
// It fails if a benchmark fails, lacks its tools, or misses a target.
package main

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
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
	test := exec.Command("go", "test", "-p=1", "-vet=off", "-run=^$", "-bench="+only, fmt.Sprintf("-benchtime=%dx", rounds), "-timeout=0", "slipway/...")
	test.Env, test.Stderr = append(os.Environ(), "SLIPWAY_TEST_ALL=1"), os.Stderr
	output, err := test.StdoutPipe()
	if err = cmp.Or(err, test.Start()); err != nil {
		return err
	}
	fmt.Println(figure.Header)
	var rest strings.Builder
	var figures, missed int
	lines := bufio.NewScanner(output)
	for lines.Buffer(nil, 1<<30); lines.Scan(); {
		f, ok := figure.Parse(lines.Text())
		if !ok {
			fmt.Fprintln(&rest, lines.Text())
			continue
		}
		fmt.Println(f)
		if figures++; f.Missed() {
			missed++
		}
	}
	switch err := test.Wait(); {
	case err != nil:
		return fmt.Errorf("%sgo test: %w", &rest, err)
	case figures == 0:
		return fmt.Errorf("no benchmark matches %q", only)
	case missed > 0:
		return fmt.Errorf("%d of %d figures miss their targets", missed, figures)
	}
	return nil
}
