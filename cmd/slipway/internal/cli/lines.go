package cli

import (
	"fmt"
	"strings"

	"slipway/launch/profile"
)

// printHottest prints the lines that cost most, of whichever file.
func printHottest(report profile.Report, top int) error {
	if len(report.Hottest) == 0 {
		return nil
	}
	const columns = "\nLINE\t SHARE\t\tEXCLUSIVE\tMPI\tSOURCE"
	return table(columns, firstOf(report.Hottest, top), func(line profile.HotLine) []any {
		mpi, text := "-", shortened(strings.Join(strings.Fields(line.Text), " "))
		if line.MPI > 0 {
			mpi = amount(line.MPI, report.Unit)
		}
		if line.Changed {
			text = "(changed since the run)"
		}
		return []any{
			place(line.File, line.Line), percent(line.Exclusive, report.Total),
			bar(shareOf(line.Exclusive, report.Total)), amount(line.Exclusive, report.Unit), mpi, text,
		}
	})
}

// sourceRow is a row of an annotated file. One without a line stands for lines that are left out.
type sourceRow struct {
	profile.LineReport
	text string
}

// printSource prints a file's lines beside their values, and so many lines around each. A negative context is all.
func printSource(report profile.LinesReport, context int) error {
	warn(report.Warnings)
	if len(report.Lines) == 0 {
		return noSamplesError(report)
	}
	inFile := 0.0
	for _, line := range report.Lines {
		inFile += line.Exclusive
	}
	err := printLine("%s by %s: %s of %s in %s", report.Metric, report.Tool,
		amount(inFile, report.Unit), amount(report.Total, report.Unit), place(report.File, 0))
	if err != nil {
		return err
	}
	share := func(value float64) string {
		if value == 0 {
			return ""
		}
		return percent(value, report.Total)
	}
	const columns = "EXCLUSIVE\tINCLUSIVE\t   MPI\t\t LINE\tSOURCE"
	err = table(columns, sourceRows(report, context), func(row sourceRow) []any {
		number := fmt.Sprintf("%5d", row.Line)
		if row.Line == 0 {
			number = "  ..."
		}
		inclusive := barOfWidth(shareOf(row.Inclusive, report.Total), barWidth/2)
		return []any{share(row.Exclusive), share(row.Inclusive), share(row.MPI), inclusive, number, expandTabs(row.text)}
	})
	// This comes last, since the top of a long file scrolls away.
	if report.Source.Problem != "" {
		notice("warning: %s", report.Source.Problem)
	}
	return err
}

// noSamplesError names the files that the user could ask for instead.
func noSamplesError(report profile.LinesReport) error {
	var files []string
	for _, file := range report.Files {
		files = append(files, place(file.File, 0))
	}
	text := fmt.Sprintf("nothing was measured in %s", place(report.File, 0))
	if report.Source.Text == nil && report.Source.Problem != "" {
		text = report.Source.Problem + "\n" + text
	}
	if len(files) == 0 {
		return fmt.Errorf("%s, nor in any other file, for this metric, rank and thread", text)
	}
	const most = 10
	if len(files) > most {
		files = append(files[:most], fmt.Sprintf("and %d more", len(files)-most))
	}
	return fmt.Errorf("%s; these files have values:\n%s", text, strings.Join(files, "\n"))
}

func sourceRows(report profile.LinesReport, context int) (rows []sourceRow) {
	text := report.Source.Text
	if context < 0 || context > len(text) {
		context = len(text)
	}
	// near has an entry for each line, and one beyond either end.
	near, values := make([]bool, len(text)+2), map[int]profile.LineReport{}
	marked := 0
	for _, line := range report.Lines {
		values[line.Line] = line
		for number := max(line.Line-context, marked+1); number <= min(line.Line+context, len(text)); number++ {
			near[number], marked = true, number
		}
	}
	near[0], near[len(text)+1] = true, true
	for i, line := range text {
		number := i + 1
		switch {
		// A mark for a single line would be no shorter than the line.
		case near[number], near[number-1] && near[number+1]:
			row := sourceRow{values[number], line}
			row.Line = number
			rows = append(rows, row)
		case near[number-1]:
			rows = append(rows, sourceRow{})
		}
	}
	for _, line := range report.Lines {
		if line.Line > len(text) {
			rows = append(rows, sourceRow{LineReport: line})
		}
	}
	return rows
}

// expandTabs keeps a line's indentation, whatever column it is printed at.
func expandTabs(line string) string {
	const tabWidth = 8
	var expanded []rune
	for _, c := range line {
		if c != '\t' {
			expanded = append(expanded, c)
			continue
		}
		expanded = append(expanded, []rune(strings.Repeat(" ", tabWidth-len(expanded)%tabWidth))...)
	}
	return string(expanded)
}
