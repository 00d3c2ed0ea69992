package tau

import (
	"bytes"
	"path/filepath"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
)

// IsMerged reports whether a file that starts with head is a tauprofile.xml.
func IsMerged(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) && bytes.Contains(head, []byte("<profile_xml>"))
}

// MergedName knows the names that TAU gives a merged profile.
func MergedName(name string) (model.File, bool) {
	return model.File{}, name == "tauprofile.xml" || name == "tauprofile.xml.gz"
}

// ReadMerged reads the first of the files, since each is a whole run. ranks is the number that ran, or 0.
func ReadMerged(b *model.Builder, in *lines.Reader, files []model.File, ranks int) error {
	if len(files) > 1 {
		b.Warn("the folder also has %s, which was not read", filepath.Base(files[1].Path))
	}
	m := &merged{
		reader:    newReader(b, in),
		threads:   map[string]model.File{},
		metricIDs: map[definition]int{},
		eventIDs:  map[definition]*event{},
	}
	if err := in.Read(files[0].Path, m.parse); err != nil {
		return err
	}
	m.finish(ranks)
	return nil
}

// merged follows the elements of a tauprofile.xml. It passes over the derived
// profiles, which are TAU's own totals and means.
type merged struct {
	*reader
	threads   map[string]model.File
	metricIDs map[definition]int
	eventIDs  map[definition]*event
	// shared holds the events of "*" that are numbered from 0 without a gap, as TAU's are.
	shared []*event

	// thread, id, name and group are those of the open elements.
	thread, name, group string
	id                  int
	// ownEvents tells whether any thread has events of its own.
	ownEvents bool
	// columns holds the metric of each pair of values in a row.
	columns []int
	fields  []float64
	values  []float64
}

// definition is a metric's or an event's id, for one thread or for "*".
type definition struct {
	thread string
	id     int
}

func (m *merged) parse() error {
	if err := scanXML(m.in, m); err != nil {
		return err
	}
	if len(m.b.Threads) == 0 {
		return m.in.Expected("the first <profile>")
	}
	return nil
}

// open is called at a start tag. path holds the names of the open elements, and last this one.
func (m *merged) open(path []string, attributes []byte) error {
	element := path[len(path)-1]
	switch {
	case len(path) == 2 && element == "thread":
		given := attributesOf(attributes)
		thread, ok := threadOf(given["node"], given["context"], given["thread"])
		if !ok {
			return m.in.Expected("a thread's node, context and thread")
		}
		m.thread, m.threads[given["id"]] = given["id"], thread
	case len(path) == 2 && element == "definitions":
		m.thread = attributesOf(attributes)["thread"]
	case len(path) == 2 && element == "profile":
		m.thread = attributesOf(attributes)["thread"]
		thread, known := m.threads[m.thread]
		if !known {
			return m.in.Errorf("thread %.60q is not defined", m.thread)
		}
		// Each snapshot of a thread includes the earlier ones.
		m.b.Begin(thread.Rank, thread.Thread)
		m.b.ClearThread()
	case len(path) == 3 && path[1] == "definitions" && (element == "metric" || element == "event"):
		var ok bool
		m.id, ok = lines.Index(attributesOf(attributes)["id"])
		if !ok {
			return m.in.Expected("an id")
		}
		m.name, m.group = "", ""
	case element == "interval_data":
		if len(path) != 3 || path[1] != "profile" {
			return m.in.Errorf("<interval_data> is outside a <profile>")
		}
		return m.chooseColumns(attributesOf(attributes)["metrics"])
	}
	if len(m.threads)+len(m.metricIDs)+len(m.eventIDs) > 8_000_000 {
		return m.in.Limitf("a file may define at most 8,000,000 threads, metrics and events")
	}
	return nil
}

func (m *merged) chooseColumns(ids string) error {
	m.columns = m.columns[:0]
	for field := range strings.FieldsSeq(ids) {
		id, ok := lines.Index(field)
		metric, known := m.metricIDs[definition{m.thread, id}]
		if !known {
			metric, known = m.metricIDs[definition{"*", id}]
		}
		if !ok || !known {
			return m.in.Errorf("metric %.60s is not defined", field)
		}
		m.columns = append(m.columns, metric)
		if len(m.columns) > len(m.b.Metrics) {
			return m.in.Errorf("a metric is listed twice")
		}
	}
	if len(m.columns) == 0 {
		return m.in.Expected("a list of metrics")
	}
	m.fields = make([]float64, 1+model.Width(len(m.columns)))
	m.values = make([]float64, model.Width(len(m.b.Metrics)))
	return nil
}

// close is called at an end tag, with the element's text.
func (m *merged) close(path []string, text []byte) (err error) {
	element := path[len(path)-1]
	switch {
	case element == "name":
		m.name = string(text)
	case element == "group":
		m.group = string(text)
	case len(path) < 2:
	case element == "value" && path[1] == "thread":
		// A merged file is of one run, so only the executable matters.
		if m.name == executableKey {
			m.setMetadata(m.threads[m.thread].Rank, m.name, text)
		}
	case len(path) == 2 && element == "profile":
		return m.endThread()
	case len(path) == 3 && path[1] == "definitions" && element == "metric":
		m.metricIDs[definition{m.thread, m.id}], err = m.addMetric(m.name)
	case len(path) == 3 && path[1] == "definitions" && element == "event":
		e, err := m.event(m.name, m.group)
		if m.thread == "*" && m.id == len(m.shared) {
			m.shared = append(m.shared, e)
		}
		m.ownEvents = m.ownEvents || m.thread != "*"
		m.eventIDs[definition{m.thread, m.id}] = e
		return err
	}
	return err
}

// row reads "ID CALLS SUBRS" and then "EXCL INCL" for each metric.
func (m *merged) row(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	rest, ok := lines.Numbers(text, m.fields)
	if !ok || len(bytes.TrimSpace(rest)) > 0 || m.fields[0] < 0 || m.fields[0] >= 1e9 || m.fields[1] < 0 {
		return m.in.Expected("a row of ID CALLS SUBRS, and EXCL INCL for each metric")
	}
	e := m.eventOf(int(m.fields[0]))
	if e == nil {
		return m.in.Errorf("event %v is not defined", m.fields[0])
	}
	copy(m.values, m.fields[1:3])
	for i, metric := range m.columns {
		copy(m.values[2+2*metric:], m.fields[3+2*i:5+2*i])
	}
	return m.add(e, 0, true, m.values)
}

func (m *merged) eventOf(id int) *event {
	if !m.ownEvents && id < len(m.shared) {
		return m.shared[id]
	}
	if e := m.eventIDs[definition{m.thread, id}]; e != nil {
		return e
	}
	return m.eventIDs[definition{"*", id}]
}
