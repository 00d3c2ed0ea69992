package transfer

import (
	"bytes"
	"context"
	"errors"
)

// Exceeds reports whether a sync of a source could copy more than some paths or bytes. It looks at no more paths.
func Exceeds(ctx context.Context, source Source, paths int, size int64) (bool, error) {
	root, _, err := resolveSource(source.From)
	if err != nil {
		return false, err
	}
	files := &tree{root: root, omitted: map[string]bool{}, rules: map[string]rules{}}
	err = files.walk(ctx, "", newRules(root, source.Exclude), &pathLimit{left: paths})
	if errors.Is(err, errTooManyPaths) {
		return true, nil
	}
	for _, e := range files.entries {
		if e.kind == kindFile {
			size -= e.info.Size()
		}
	}
	return size < 0, err
}

var errTooManyPaths = errors.New("too many paths")

// pathLimit ends a walk that finds too many paths.
type pathLimit struct{ left int }

func (l *pathLimit) Write(paths []byte) (int, error) {
	l.left -= bytes.Count(paths, []byte{0})
	if l.left < 0 {
		return 0, errTooManyPaths
	}
	return len(paths), nil
}
