// Package callgrind reads the files of valgrind's callgrind.
//
// A file is a header and then, under "fn=", lines of a position and the cost of each event.
// The line after "calls=" has the whole cost of that call instead. Callgrind names the inner
// levels of a recursion "f'2". They are part of f here, and only the outermost level adds to
// inclusive values. So is the code inlined from other files, which callgrind_annotate lists apart.
package callgrind

import (
	"maps"
	"regexp"
	"slices"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
)

var fileName = regexp.MustCompile(`^callgrind\.out\.(\d{1,9})(?:\.\d+)?(?:-\d+)?$`)

// Name reads callgrind.out.RANK, to which callgrind adds .PART for a dump on the way, and -THREAD.
func Name(name string) (file model.File, ok bool) {
	found := fileName.FindStringSubmatch(name)
	if found == nil {
		return file, false
	}
	file.Rank, ok = lines.Index(found[1])
	return file, ok
}

var firstLines = regexp.MustCompile(`\A# callgrind format|(?m)^creator: callgrind|\A(?:(?:#.*|\w+:.*|\r?)\n)*events: `)

// Is reports whether a file that starts with head is callgrind's.
func Is(head []byte) bool { return firstLines.Match(head) }

// Read reads the files of a run. ranks is the number that ran, or 0.
func Read(b *model.Builder, in *lines.Reader, files []model.File, ranks int) error {
	r := &reader{b: b, in: in, functions: map[function]*level{}, entered: map[int32]bool{}}
	b.HasSplit = true
	namedByPid := ranks == 0
	written := map[int]bool{}
	for _, file := range files {
		p := newParser(r, file.Rank)
		if err := in.Read(file.Path, p.parse); err != nil {
			return err
		}
		// Callgrind creates the file at the start. With --separate-threads it stays empty.
		written[file.Rank] = written[file.Rank] || p.parts > 0
		namedByPid = namedByPid && (p.parts == 0 || p.pid == file.Rank)
	}
	numbers := slices.Sorted(maps.Keys(written))
	namedByPid = namedByPid && len(b.Threads) > 0
	if namedByPid {
		for i := range b.Threads {
			b.Threads[i].Rank, _ = slices.BinarySearch(numbers, b.Threads[i].Rank)
		}
		if len(numbers) > 1 {
			b.Warn("the files are named by process id, so ranks are numbered in that order, which need not be MPI's; " +
				"name them with --callgrind-out-file=callgrind.out.%%q{PMI_RANK}, or your launcher's variable")
		}
	}
	for i, rank := range numbers {
		if written[rank] {
			continue
		}
		if namedByPid {
			rank = i
		}
		b.Note(rank, "callgrind's file is empty, as it is until the process ends; was it killed with SIGKILL?")
	}
	return nil
}

// reader holds what the files of a run share.
type reader struct {
	b  *model.Builder
	in *lines.Reader
	// events is the header's list, and each of sums makes one metric from them.
	events    []string
	sums      []sum
	functions map[function]*level
	// entered marks the regions whose line is the target of a call, and so is their first.
	entered map[int32]bool
}
