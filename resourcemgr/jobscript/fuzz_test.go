package jobscript

import (
	"bytes"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

var endLine = regexp.MustCompile(`@end [-+]?\d`)

// An end is never made up: not from a line that is half written, nor from an earlier attempt.
func FuzzJournal(f *testing.F) {
	for _, seed := range []string{
		"@start n1\n@run 12\n@end 0 \n",
		"@start n1\n@run 12\n@saw TERM\nTerminated\n@end 143 TERM\n@start n2\n@run 3\n@end 1",
		"@start n1\n@stop INT\n@again\n@abandoned\nKilled\n@end 137 SIGKILL\n",
		"@start n1\n\x00\x00\x00@end 0\n",
	} {
		f.Add([]byte(seed), []byte("out\x00err\x00"))
	}
	f.Fuzz(func(t *testing.T, events, paths []byte) {
		read := func(events []byte, more string) Journal {
			return ReadJournal([]File{{Data: []byte("7\n")}, {Data: append(bytes.Clone(events), more...)}, {Data: paths}})
		}
		journal, whole := read(events, ""), events[:bytes.LastIndexByte(events, '\n')+1]
		require.Equal(t, read(whole, ""), journal)
		require.True(t, journal.End == nil || endLine.Match(whole))
		require.True(t, journal.End == nil || journal.End.Signal == "" || journal.End.ExitCode == 0)

		requeued := read(whole, "@start n9\n@run 5\n")
		require.Equal(t, journal.Attempts+1, requeued.Attempts)
		require.Equal(t, "n9", requeued.Node)
		require.Equal(t, 5, requeued.PID)
		require.Nil(t, requeued.End)
		require.Equal(t, &End{ExitCode: 130}, read(whole, "@start n9\n@run 5\n@end 130 INT\n").End)
	})
}
