package jobscript

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAHalfWrittenEndIsNoEnd(t *testing.T) {
	journal := ReadJournal([]File{
		{Data: []byte("1\n")},
		{Data: []byte("@start n1\n@run 5\n@end 1"), Modified: time.Unix(1, 0)},
		{Data: []byte("/out\x00/er")},
	})
	require.Equal(t, Journal{Owner: "1", Attempts: 1, Node: "n1", PID: 5}, journal)
}

func TestASecondEndKeepsNothingOfTheFirstOnesSignal(t *testing.T) {
	journal := ReadJournal([]File{{}, {Data: []byte("@start n1\n@run 5\n@killed\n@end 143 TERM\n@end 12\n")}, {}})
	require.Equal(t, &End{ExitCode: 12}, journal.End)
}
