package transfer

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"slipway/definitions/fault"
)

// ErrNotAFolder is what Names returns for a path that exists, and is something else.
var ErrNotAFolder = errors.New("it is not a folder")

// Names returns the names in a folder on the host, whose path is absolute, in no order. More than most are an error.
func Names(ctx context.Context, run Shell, folder string, most int) (names []string, err error) {
	err = run.withOutput(ctx, script("names.sh", folder), func(output io.Reader) error {
		input := bufio.NewReaderSize(output, bufferSize)
		what, err := input.ReadString(0)
		if err != nil {
			return err
		}
		switch strings.TrimSuffix(what, "\x00") {
		case "file":
			return ErrNotAFolder
		case "absent":
			return fault.New(fault.NotFound, "there is no such folder")
		case "closed":
			return fault.New(fault.Conflict, "you may not read it")
		}
		for len(names) <= most {
			name, err := input.ReadString(0)
			if errors.Is(err, io.EOF) && name == "" {
				return nil
			}
			if err != nil {
				return err
			}
			names = append(names, strings.TrimPrefix(name[:len(name)-1], "./"))
		}
		return fault.New(fault.Limit, "it has more than %d entries", most)
	})
	return names, err
}

// Info is what the host says of a name in a folder. Of a link it is what that points to, if there is something.
type Info struct {
	IsFile, IsFolder, IsLink bool
	Size                     int64
	Modified                 time.Time
}

// Describe returns the Info of each of the names that a folder still has.
func Describe(ctx context.Context, run Shell, folder string, names []string) (map[string]Info, error) {
	sections, err := run.inspect(ctx, folder, commands("describe", names), commands("describe", names, "-L"))
	if err != nil {
		return nil, err
	}
	own, followed := map[string]status{}, map[string]status{}
	parseStatuses(sections[0], own)
	parseStatuses(sections[1], followed)
	infos := map[string]Info{}
	for name, s := range own {
		isLink := s.kind == kindLink
		if target, found := followed[name]; found {
			s = target
		}
		infos[name] = Info{
			IsFile:   s.kind == kindFile,
			IsFolder: s.kind == kindFolder,
			IsLink:   isLink,
			Size:     s.size,
			Modified: time.Unix(0, s.modified).UTC(),
		}
	}
	return infos, nil
}
