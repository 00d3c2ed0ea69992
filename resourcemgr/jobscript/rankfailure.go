package jobscript

import "fmt"

// FirstFailure is the file beside the RankTable that the first rank to fail makes. The launcher's next start removes it.
const FirstFailure = "first"

// RankFailure is how a rank has failed.
type RankFailure struct {
	Rank int
	// ExitCode holds unless the rank has died of Signal.
	ExitCode, Signal int
}

// ReadRankFailure reads FirstFailure, whose line is "RANK STATUS HOW". It passes over one that is still being written.
func ReadRankFailure(data []byte) (failure RankFailure, found bool) {
	var how string
	_, err := fmt.Sscan(string(data), &failure.Rank, &failure.ExitCode, &how)
	if err != nil || data[len(data)-1] != '\n' {
		return RankFailure{}, false
	}
	if how == "killed" {
		failure.ExitCode, failure.Signal = 0, failure.ExitCode-128
	}
	return failure, true
}

func (f RankFailure) String() string {
	if f.Signal != 0 {
		return fmt.Sprintf("rank %d has died of signal %d", f.Rank, f.Signal)
	}
	return fmt.Sprintf("rank %d has ended with exit code %d", f.Rank, f.ExitCode)
}
