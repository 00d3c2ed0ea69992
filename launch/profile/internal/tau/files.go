package tau

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
)

// MetricPrefix starts the name of each metric's folder, when a run has several.
const MetricPrefix = "MULTI__"

// Name reads profile.NODE.CONTEXT.THREAD. The node is -1 if TAU was built
// for MPI and the process never called MPI_Init.
func Name(name string) (file model.File, ok bool) {
	parts := strings.Split(name, ".")
	if len(parts) != 4 || parts[0] != "profile" {
		return file, false
	}
	return threadOf(parts[1], parts[2], parts[3])
}

func threadOf(node, context, thread string) (model.File, bool) {
	// The context is nearly always 0. The threads of any other are numbered apart.
	const threadsInContext = 1_000_000
	n, nodeOK := lines.Index(node)
	if node == "-1" {
		n, nodeOK = -1, true
	}
	c, contextOK := lines.Index(context)
	t, threadOK := lines.Index(thread)
	ok := nodeOK && contextOK && threadOK && c < 1000 && t < threadsInContext
	return model.File{Rank: n, Thread: c*threadsInContext + t}, ok
}

// ReadFiles reads profile.N.C.T files, from one folder for each metric.
// ranks is the number that ran, or 0.
func ReadFiles(b *model.Builder, in *lines.Reader, files []model.File, ranks int) error {
	r := newReader(b, in)
	slices.SortStableFunc(files, func(x, y model.File) int { return cmp.Or(x.Rank-y.Rank, x.Thread-y.Thread) })
	metricOf, err := r.readMetrics(files)
	if err != nil {
		return err
	}
	for len(files) > 0 {
		count := 1
		for count < len(files) && files[count].Rank == files[0].Rank && files[count].Thread == files[0].Thread {
			count++
		}
		if count < len(metricOf) {
			b.Note(files[0].Rank, "a thread has no file in some of the MULTI__ folders, and is left out; "+
				"is one of them from an earlier run?")
		} else if err := r.readThread(files[:count], metricOf); err != nil {
			return err
		}
		files = files[count:]
	}
	r.finish(ranks)
	return nil
}

// readMetrics learns each folder's metric from its first file. Wall time comes first.
func (r *reader) readMetrics(files []model.File) (map[string]int, error) {
	metricOf, names, folders := map[string]int{}, map[string]string{}, []string{}
	for _, file := range files {
		folder := filepath.Dir(file.Path)
		if _, known := names[folder]; known {
			continue
		}
		folders = append(folders, folder)
		err := r.in.Read(file.Path, func() (err error) {
			_, names[folder], err = r.readHeader()
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(folders, func(x, y string) int { return metricOrder(names[x]) - metricOrder(names[y]) })
	for i, folder := range folders {
		index, err := r.addMetric(names[folder])
		if err != nil {
			return nil, err
		}
		if index != i {
			message := "it has the same metric as " + folders[index] + "; open only one of them"
			return nil, fault.Problems{{File: folder, Message: message}}.Err()
		}
		metricOf[folder] = index
	}
	return metricOf, nil
}

func (r *reader) readThread(files []model.File, metricOf map[string]int) error {
	r.b.Begin(files[0].Rank, files[0].Thread)
	for _, file := range files {
		metric := metricOf[filepath.Dir(file.Path)]
		if err := r.in.Read(file.Path, func() error { return r.readFile(file, metric) }); err != nil {
			return err
		}
	}
	return r.endThread()
}

var header = regexp.MustCompile(`^(\d{1,9}) templated_functions(?:_hw_counters|_MULTI_(.+?))? *$`)

// IsFile reports whether a file that starts with head is a profile.N.C.T.
func IsFile(head []byte) bool {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	return header.Match(bytes.TrimSpace(first))
}

func (r *reader) readHeader() (rows int, metric string, err error) {
	r.in.Next()
	found := header.FindStringSubmatch(r.in.Text())
	if found == nil {
		return 0, "", r.in.Expected(`TAU's first line, "N templated_functions"`)
	}
	rows, _ = lines.Index(found[1])
	if found[2] == "" && strings.Contains(found[0], "hw_counters") {
		return rows, "COUNTER", nil
	}
	return rows, cmp.Or(found[2], "TIME"), nil
}

func (r *reader) readFile(file model.File, metric int) error {
	rows, name, err := r.readHeader()
	if err != nil {
		return err
	}
	if want := r.b.Metrics[metric].Name; name != want {
		return r.in.Errorf("this file has the metric %.60s, and others beside it have %.60s; is it from an earlier run?",
			name, want)
	}
	r.in.Next()
	if !bytes.HasPrefix(r.in.Bytes(), []byte("# Name Calls Subrs Excl Incl")) {
		return r.in.Expected(`the heading "# Name Calls Subrs Excl Incl"`)
	}
	if file.Thread == 0 && metric == 0 {
		r.readMetadata(file.Rank, r.in.Bytes())
	}
	previous := &r.top
	for range rows {
		r.in.Next()
		var values [4]float64
		e, err := r.readRow(previous.next, values[:])
		if err == nil {
			err = r.add(e, metric, metric == 0, values[:])
		}
		if err != nil {
			return err
		}
		previous.next, previous = e, e
	}
	return r.readTail()
}

// readRow reads `"NAME" CALLS SUBRS EXCL INCL 0 GROUP="GROUP"`. Names hold quotes, unescaped.
// Ranks mostly have the same rows in the same order, so it first tries the likely event.
func (r *reader) readRow(likely *event, values []float64) (*event, error) {
	line := r.in.Bytes()
	if likely != nil && len(line) > len(likely.name)+len(likely.tail)+2 {
		end := 1 + len(likely.name)
		if line[0] == '"' && line[end] == '"' && string(line[1:end]) == likely.name {
			if rest, ok := lines.Numbers(line[end+1:], values); ok && string(rest) == likely.tail {
				return likely, nil
			}
		}
	}
	front, group := line, []byte(nil)
	if at := bytes.LastIndex(line, []byte(` GROUP="`)); at >= 0 {
		var closed bool
		group, closed = bytes.CutSuffix(bytes.TrimSpace(line[at+len(` GROUP="`):]), []byte(`"`))
		if closed {
			front = line[:at]
		}
	}
	end := bytes.LastIndexByte(front, '"')
	rest, ok := lines.Numbers(line[end+1:], values)
	if !ok || end < 1 || line[0] != '"' || values[0] < 0 {
		return nil, r.in.Expected(`a row of "NAME" CALLS SUBRS EXCL INCL`)
	}
	if e := r.events[string(line[1:end])]; e != nil && e.tail == string(rest) {
		return e, nil
	}
	e, err := r.event(string(line[1:end]), string(group))
	if err == nil {
		e.tail = string(rest)
	}
	return e, err
}

// readTail makes sure that the file is whole. User events are not regions, and are passed over.
func (r *reader) readTail() error {
	r.in.Next()
	if _, rest, ok := lines.Number(r.in.Bytes()); !ok || !bytes.HasPrefix(rest, []byte(" aggregates")) {
		return r.in.Expected(`the line "0 aggregates"`)
	}
	for r.in.Next() {
		if count, rest, ok := lines.Number(r.in.Bytes()); ok && bytes.HasPrefix(rest, []byte(" userevents")) {
			for ; count >= 0; count-- {
				if !r.in.Next() {
					return r.in.Expected("the last of its user events")
				}
			}
		}
	}
	return nil
}
