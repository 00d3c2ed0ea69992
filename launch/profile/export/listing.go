package export

import (
	"cmp"
	"slices"

	"slipway/launch/profile"
)

const (
	maxListings = 200
	// maxListingBytes is shared by all files.
	maxListingBytes = 4 << 20
	// maxLines is the most lines that have values for one metric.
	maxLines = 20_000
)

// listing is a source file that has values by line.
type listing struct {
	File string `json:"file"`
	// Link lacks the colon and the line.
	Link string `json:"link,omitempty"`
	profile.SourceText
}

// pageLine is the index of a listing, a line's number, and its exclusive, inclusive and MPI values.
type pageLine [5]number

// listings gathers the files that the page shows by line, in the order in which they are first needed.
type listings struct {
	files   []listing
	indexes map[string]int
	// dropped is set once a line has been left out.
	dropped bool
}

// linesOf returns a metric's lines, the greatest inclusive value first, and notes their files.
func (l *listings) linesOf(all []profile.FileLine) []pageLine {
	slices.SortStableFunc(all, func(a, b profile.FileLine) int { return cmp.Compare(b.Inclusive, a.Inclusive) })
	lines := []pageLine{}
	for _, line := range all {
		at, known := l.indexes[line.File]
		if len(lines) == maxLines || !known && len(l.files) == maxListings {
			l.dropped = true
			continue
		}
		if !known {
			at = len(l.files)
			l.indexes[line.File] = at
			l.files = append(l.files, listing{File: line.File})
		}
		lines = append(lines, pageLine{
			number(at), number(line.Line), number(line.Exclusive), number(line.Inclusive), number(line.MPI),
		})
	}
	return lines
}

// read fills in the texts and links of the files.
func (l *listings) read(s *selection, sources *sourceFiles, editor string) {
	if l.dropped {
		s.warn("the page has only the %d lines with the greatest inclusive values, from at most %d files",
			maxLines, maxListings)
	}
	room := maxListingBytes
	for i := range l.files {
		entry := &l.files[i]
		entry.Link, entry.SourceText = editorLink(editor, entry.File), sources.text(entry.File)
		size := 0
		for _, line := range entry.Text {
			size += len(line) + 1
		}
		if size > room {
			entry.SourceText = profile.SourceText{Problem: "the page has no room for the text of " + entry.File}
			continue
		}
		room -= size
		if entry.Changed {
			s.warn("%s", entry.Problem)
		}
	}
}
