package document

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"slipway/definitions/fault"
)

// MaxSize is the most bytes that a file read by this package may have.
const MaxSize = 1 << 20

// Text returns a file's bytes as its author meant them: without a byte order
// mark, and with LF line ends.
func Text(data []byte) string { return strings.ReplaceAll(asUTF8(data), "\r\n", "\n") }

// asUTF8 reads UTF-8, or UTF-16 with a byte order mark, and drops the mark.
func asUTF8(data []byte) string {
	// The decoders replace what they cannot read, and never fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(decoded)
}

// ReadFile reads a file, and refuses at once one that is over MaxSize.
func ReadFile(path string) ([]byte, error) {
	// Opening a named pipe would wait for a writer.
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.NotFound, "there is no file %s", path)
	case err == nil && !info.Mode().IsRegular():
		return nil, fault.Problems{{File: path, Message: "is not a plain file"}}.Err()
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, err
	}
	return data, CheckSize(path, len(data))
}

// CheckSize refuses a document that is over MaxSize.
func CheckSize(name string, size int) error {
	if size > MaxSize {
		return fault.New(fault.Limit, "%s is over the limit of 1 MiB", name)
	}
	return nil
}

// File is a parsed TOML file that remembers where each key stands.
type File struct {
	// Name is the file's path, or empty for text that came in a request.
	Name       string
	Values     map[string]any
	text       string
	position   map[string]int
	statements []statement
}

// Parse reads TOML. A syntax error is an invalid error with its line.
func Parse(name string, data []byte) (*File, error) {
	if err := CheckSize(strings.TrimSpace("the text "+name), len(data)); err != nil {
		return nil, err
	}
	file := &File{Name: name, text: Text(data), position: map[string]int{}}
	var tooDeep int
	file.statements, tooDeep = splitStatements(file.text)
	if tooDeep > 0 {
		message := fmt.Sprintf("is nested more than %d deep", maxDepth)
		return nil, fault.Problems{{File: name, Line: tooDeep, Message: message}}.Err()
	}
	// Without a final newline, the library puts a mistake at the end on the line before.
	text := strings.TrimSuffix(file.text, "\n") + "\n"
	meta, err := toml.Decode(text, &file.Values)
	if err != nil {
		problem := fault.Problem{File: name, Message: err.Error()}
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			problem.Key, problem.Line, problem.Message = syntax.LastKey, syntax.Position.Line, withAdvice(syntax.Message)
			// It puts an LF that is out of place on the line after, and a CR on the line before.
			seen := text[:min(max(syntax.Position.Start+syntax.Position.Len, 0), len(text))]
			if strings.HasSuffix(seen, "\n") || strings.HasSuffix(seen, "\r") {
				problem.Line = 1 + strings.Count(seen[:len(seen)-1], "\n")
			}
		}
		return nil, fault.Problems{problem}.Err()
	}
	for i, key := range meta.Keys() {
		for depth := range key {
			if path := strings.Join(key[:depth+1], "."); file.position[path] == 0 {
				file.position[path] = i + 1
			}
		}
	}
	plain(file.Values)
	return file, nil
}

// Load reads and parses the TOML file at path.
func Load(path string) (*File, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Decode reads the file into target as the function Decode does.
func (f *File) Decode(target any) fault.Problems {
	d := decoder{position: f.position}
	d.decode("", f.Values, reflect.ValueOf(target).Elem())
	return Locate(d.problems, f)
}

// Locate gives each problem the file and line of its key. The file that spells
// most of the key wins, and among equals the first.
func Locate(problems fault.Problems, files ...*File) fault.Problems {
	if len(problems) == 0 {
		return nil
	}
	lines := make([]keyLines, len(files))
	for i, file := range files {
		lines[i] = file.lines()
	}
next:
	for p := range problems {
		problem := &problems[p]
		problem.File = files[0].Name
		// The whole key is tried even if it is empty, which TOML allows.
		for key := problem.Key; ; {
			for i, file := range files {
				if line := lines[i].find(key); line > 0 {
					problem.File, problem.Line = file.Name, line
					continue next
				}
			}
			key = key[:max(strings.LastIndexAny(key, ".["), 0)]
			if key == "" {
				break
			}
		}
	}
	return problems
}

// keyLines maps each key to the first line that mentions it. Letter case counts
// first, since a scheduler's states "S" and "s" are different entries.
type keyLines struct{ exact, folded map[string]int }

func (k keyLines) find(key string) int { return cmp.Or(k.exact[key], k.folded[strings.ToLower(key)]) }

func (f *File) lines() keyLines {
	lines := keyLines{exact: map[string]int{}, folded: map[string]int{}}
	for _, placed := range slices.Backward(f.placed()) {
		for depth := range placed.path {
			key := strings.Join(placed.path[:depth+1], ".")
			lines.exact[key], lines.folded[strings.ToLower(key)] = placed.line, placed.line
		}
	}
	return lines
}
