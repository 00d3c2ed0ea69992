package export

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"slipway/launch/profile"
)

// plot is lines over the sizes of a study, in the units of its SVG picture.
type plot struct {
	Title                    string
	Width, Height            float64
	Left, Right, Top, Bottom float64
	XTicks, YTicks           []tick
	Lines                    []plotLine

	runs []profile.ScaledRun
	// share says how far up the plot a value is, from 0 to 1.
	share func(value float64) float64
}

type tick struct {
	At    float64
	Label string
}

type plotLine struct {
	Name, Class string
	Marks       []plotMark
}

type plotMark struct {
	X, Y  float64
	Label string
}

// newPlot returns a plot without lines. Its ranks are on a logarithmic axis, since sizes mostly double.
func newPlot(title string, runs []profile.ScaledRun, share func(float64) float64) *plot {
	p := &plot{Title: title, Width: 600, Height: 340, Left: 56, Right: 576, Top: 12, Bottom: 294, runs: runs, share: share}
	const labelWidth = 36
	for _, run := range runs {
		if len(p.XTicks) == 0 || p.x(run)-p.XTicks[len(p.XTicks)-1].At >= labelWidth {
			p.XTicks = append(p.XTicks, tick{At: p.x(run), Label: strconv.Itoa(run.Ranks)})
		}
	}
	return p
}

func (p *plot) x(run profile.ScaledRun) float64 {
	share := math.Log(run.Ideal) / math.Log(p.runs[len(p.runs)-1].Ideal)
	return math.Round(p.Left + share*(p.Right-p.Left))
}

func (p *plot) y(value float64) float64 {
	return math.Round(p.Bottom - p.share(value)*(p.Bottom-p.Top))
}

func (p *plot) addLine(name, class string, format func(float64) string, valueOf func(profile.ScaledRun) float64) {
	line := plotLine{Name: name, Class: class}
	for _, run := range p.runs {
		label := fmt.Sprintf("%s, %s: %s", ranksText(run.Ranks), name, format(valueOf(run)))
		line.Marks = append(line.Marks, plotMark{X: p.x(run), Y: p.y(valueOf(run)), Label: label})
	}
	p.Lines = append(p.Lines, line)
}

// speedupPlot has a logarithmic axis for the speed-up too, so that the ideal line is straight.
func speedupPlot(runs []profile.ScaledRun) *plot {
	// low and high are powers of two.
	var low, high float64
	for _, run := range runs {
		low = min(low, math.Floor(math.Log2(run.Speedup)))
		high = max(high, math.Ceil(math.Log2(max(run.Speedup, run.Ideal))))
	}
	p := newPlot("Speed-up", runs, func(value float64) float64 { return (math.Log2(value) - low) / (high - low) })
	for power := low; power <= high; power += math.Ceil((high - low) / 12) {
		value := math.Exp2(power)
		p.YTicks = append(p.YTicks, tick{At: p.y(value), Label: fmt.Sprintf("%.6g×", value)})
	}
	p.addLine("ideal", "ideal", factorText, func(run profile.ScaledRun) float64 { return run.Ideal })
	p.addLine("measured", "measured", factorText, func(run profile.ScaledRun) float64 { return run.Speedup })
	return p
}

func efficiencyPlot(runs []profile.ScaledRun) *plot {
	// A problem that comes to fit in the caches does better than the ideal.
	most := 1.0
	for _, run := range runs {
		most = max(most, run.Efficiency)
	}
	step := 0.25 * math.Ceil(most/2)
	steps := math.Ceil(most / step)
	p := newPlot("Efficiency", runs, func(value float64) float64 { return value / (steps * step) })
	for i := 0.0; i <= steps; i++ {
		p.YTicks = append(p.YTicks, tick{At: p.y(i * step), Label: percentText(i * step)})
	}
	p.addLine("ideal", "ideal", percentText, func(profile.ScaledRun) float64 { return 1 })
	p.addLine("measured", "measured", percentText, func(run profile.ScaledRun) float64 { return run.Efficiency })
	if !slices.ContainsFunc(runs, func(run profile.ScaledRun) bool { return run.MPI == nil }) {
		p.addLine("share in MPI", "in-mpi", percentText, func(run profile.ScaledRun) float64 { return *run.MPI })
	}
	return p
}
