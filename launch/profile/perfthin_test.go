//go:build linux

package profile

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func thinner(t testing.TB) string { return filepath.Dir(wrapper(t, "perf")) + "/perf-thin.pl" }

// recordedSample is a whole record of perf whose sample_type is IDENTIFIER, TID, TIME and PERIOD.
type recordedSample struct {
	Type                  uint32
	Misc, Size            uint16
	ID, TID, Time, Period uint64
}

func TestALongRunKeepsFewSamplesAndTheirSums(t *testing.T) {
	need(t, "perl")
	t.Parallel()
	const period, id, sampleType = uint64(10 * time.Millisecond), 7, 1<<16 | 1<<1 | 1<<2 | 1<<8
	stream := bytes.NewBufferString("PERFILE2")
	write := func(data any) { require.NoError(t, binary.Write(stream, binary.NativeEndian, data)) }
	write(uint64(16))
	write(struct {
		Type                           uint32
		Misc, Size                     uint16
		EventType, EventSize           uint32
		Config, Period, SampleType, ID uint64
	}{Type: 64, Size: 48, EventSize: 32, SampleType: sampleType, ID: id})
	head := bytes.Clone(stream.Bytes())
	// Thread 1 runs for ten minutes, and thread 2 beside it for the last five.
	const samples = 60_000
	for i := range uint64(samples) {
		for tid := range 1 + i/(samples/2) {
			write(recordedSample{Type: 9, Size: 40, ID: id, TID: 1 + tid, Time: i * period, Period: period})
		}
	}
	stream.WriteString("cut")
	cmd := command(t, "", "sh", "-c", `perl "$0" 10 | gzip -d`, thinner(t))
	cmd.Stdin = stream
	output, err := cmd.Output()
	require.NoError(t, err)

	output, found := bytes.CutPrefix(output, head)
	require.True(t, found, "other records are copied as they are")
	require.Zero(t, len(output)%40)
	kept := make([]recordedSample, len(output)/40)
	_, err = binary.Decode(output, binary.NativeEndian, kept)
	require.NoError(t, err)
	var counts, seconds [3]float64
	for _, sample := range kept {
		counts[sample.TID]++
		seconds[sample.TID] += float64(sample.Period) / 1e9
	}
	assert.Equal(t, 999*period, kept[999].Time, "the first ten seconds are whole")
	assert.InDelta(t, 4680, counts[1], 2, "1000 + 1000/2 + ... + 1000/60")
	assert.InDelta(t, 600, seconds[1], 1)
	assert.InDelta(t, 300, seconds[2], 1)
}

// A rank that is killed keeps only what has been written.
func TestFewSamplesAreWrittenWhileTheRunGoesOn(t *testing.T) {
	need(t, "perl")
	t.Parallel()
	// The stream has no end, and is far too slow to fill gzip's buffer.
	const stream = `$| = 1; print "PERFILE2", pack("Q", 16); sleep 1 while print pack("L S S", 68, 0, 8)`
	cmd := command(t, "", "sh", "-c", `perl -e "$1" | perl "$0" 10`, thinner(t), stream)
	pipe, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	unpacked, err := gzip.NewReader(pipe)
	require.NoError(t, err)
	unpacked.Multistream(false)
	written, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	assert.True(t, bytes.HasPrefix(written, []byte("PERFILE2")))
	require.NoError(t, pipe.Close())
	assert.Error(t, cmd.Wait(), "it ends once it cannot write")
}

func TestPerfReadsItsThinnedStream(t *testing.T) {
	needPerf(t)
	need(t, "perl")
	t.Parallel()
	folder := t.TempDir()
	succeed(t, folder, "sh", "-ec", `perf record -N `+perfOptions+` -o - perl -e '1 while (times)[0] < 1' >whole`)
	// samples returns the times of a file's samples, and the sum of their periods.
	samples := func(file string) (times []float64, seconds float64) {
		for line := range strings.Lines(succeed(t, folder, "sh", "-c", "perf script -i - -G -F time,period 2>log <"+file)) {
			var at, period float64
			_, err := fmt.Sscanf(line, "%f: %f", &at, &period)
			require.NoError(t, err, line)
			times, seconds = append(times, at), seconds+period/1e9
		}
		require.NotEmpty(t, times)
		return times, seconds
	}
	times, whole := samples("whole")
	third := fmt.Sprint((times[len(times)-1] - times[0]) / 2.9)
	succeed(t, folder, "sh", "-c", `perl "$0" "$1" <whole | gzip -d >thinned`, thinner(t), third)
	keptTimes, thinned := samples("thinned")
	assert.False(t, len(keptTimes) == len(times) && thinned == whole, "the last sample is left out, or stands for three")
	assert.InDelta(t, whole, thinned, 0.05)
}

func TestThinnedSamplesAreNotTakenForAnImbalance(t *testing.T) {
	imbalances := func(step string) []Imbalance {
		var files []string
		for rank, seconds := range []int{40, 60} {
			files = append(files, fmt.Sprintf("perf.%d.txt", rank), perfFile(
				"step|cpu-clock|"+step, "function|1|/w/a|/w/a.c|1|main", "function|2|/w/a|/w/a.c|10|solve",
				"stack|1|cpu-clock|10000000|1", fmt.Sprintf("stack|1|cpu-clock|%d000000000|2 1", seconds)))
		}
		return reportOf(t, folderOf(t, files...)).Imbalances
	}
	assert.Len(t, imbalances("10000000"), 1)
	assert.Empty(t, imbalances("2000000000"), "20 samples against 30")
}
