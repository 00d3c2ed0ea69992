package definitions

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

//go:embed builtin
var builtin embed.FS

// builtInSource is the source of the definitions that come with Slipway.
const builtInSource = "built-in"

// Catalog finds definitions by name. It reads a file only when it is needed, and
// again when it changes, so a broken file affects only those who use it.
type Catalog struct {
	folders []string
	files   fingerprints

	mu     sync.Mutex
	loaded map[string]loaded
}

type loaded struct {
	// version identifies the state of the users' folders at the time.
	version    string
	definition *Definition
}

// NewCatalog searches folders in order, and then the built-in definitions.
func NewCatalog(folders []string) *Catalog {
	return &Catalog{
		folders: folders,
		files:   fingerprints{byPath: map[string]fingerprint{}},
		loaded:  map[string]loaded{},
	}
}

// origin is one file that holds a definition.
type origin struct {
	name string
	// folder is empty for a built-in.
	folder, file string
}

func (o origin) source() string {
	if o.folder == "" {
		return builtInSource
	}
	return filepath.Join(o.folder, o.file)
}

// read returns a file that stands beside the definition.
func (o origin) read(file string) ([]byte, error) {
	if o.folder == "" {
		return builtin.ReadFile("builtin/" + file)
	}
	return document.ReadFile(filepath.Join(o.folder, file))
}

// index holds, for each name in lower case, its files from first to last choice.
type index map[string][]origin

func (c *Catalog) scan() (found index, version string) {
	found = index{}
	var state strings.Builder
	for _, folder := range append(distinctFolders(c.folders), "") {
		// A folder that cannot be listed has no definitions, like one that is absent.
		var entries []fs.DirEntry
		if folder == "" {
			entries, _ = builtin.ReadDir("builtin")
		} else {
			entries, _ = os.ReadDir(folder)
		}
		for _, entry := range entries {
			file := entry.Name()
			if strings.HasPrefix(file, ".") {
				continue
			}
			if folder != "" {
				fmt.Fprintln(&state, folder, file, c.files.of(filepath.Join(folder, file)))
			}
			if extension := filepath.Ext(file); strings.EqualFold(extension, ".toml") {
				name := strings.TrimSuffix(file, extension)
				key := strings.ToLower(name)
				found[key] = append(found[key], origin{name: name, folder: folder, file: file})
			}
		}
	}
	return found, state.String()
}

// distinctFolders drops the folders that are absent or named twice. Otherwise a
// file that extends its own name would find itself.
func distinctFolders(folders []string) []string {
	var distinct []string
	for _, folder := range folders {
		if _, err := os.Stat(folder); err == nil && indexOfFolder(distinct, folder) < 0 {
			distinct = append(distinct, folder)
		}
	}
	return distinct
}

func indexOfFolder(folders []string, folder string) int {
	wanted, _ := os.Stat(folder)
	return slices.IndexFunc(folders, func(other string) bool {
		info, _ := os.Stat(other)
		return os.SameFile(info, wanted)
	})
}

func (i index) names() []string { return slices.Sorted(maps.Keys(i)) }

// Load returns the named definition.
func (c *Catalog) Load(name string) (*Definition, error) {
	found, version := c.scan()
	return c.load(found, version, name)
}

func (c *Catalog) load(found index, version, name string) (*Definition, error) {
	key := strings.ToLower(name)
	switch files := found[key]; {
	case len(files) == 0:
		advice := document.Misnamed(name, c.folders...)
		if advice == "" {
			advice = fault.Suggest(name, found.names())
		}
		return nil, fault.New(fault.NotFound, "there is no definition %q%s", name, advice)
	case len(files) > 1 && files[0].folder == files[1].folder:
		message := "has the same name as " + files[1].file + " but for letter case; keep one"
		return nil, fault.Problems{{File: files[0].source(), Message: message}}.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, cached := c.loaded[key]; cached && entry.version == version {
		return entry.definition, nil
	}
	// A failure is not kept: it may be the file server's, and pass with no file changing.
	first := found[key][0]
	data, err := first.read(first.file)
	if err != nil {
		return nil, err
	}
	definition, err := found.resolve(first, data)
	if err == nil {
		c.loaded[key] = loaded{version: version, definition: definition}
	}
	return definition, err
}

// LoadKind is Load for a name that stands at key in a request and must be of one kind.
func (c *Catalog) LoadKind(key, name string, kind Kind) (*Definition, error) {
	definition, err := c.Load(name)
	switch {
	case fault.Is(err, fault.NotFound):
		return nil, fault.At(key, "%v", err)
	case err == nil && definition.Kind != kind:
		return nil, fault.At(key, "%s is a %s, not a %s", name, definition.Kind, kind)
	}
	return definition, err
}

// Entry is one definition in a list.
type Entry struct {
	Name   string `json:"name"`
	Kind   Kind   `json:"kind,omitempty"`
	Title  string `json:"title,omitempty"`
	Source string `json:"source" jsonschema:"The file, or built-in."`
	Error  string `json:"error,omitempty" jsonschema:"Why the definition cannot be used."`
}

// List returns the definitions of one kind, or of all if kind is empty. The
// list of all includes the broken ones, whose kind is unknown.
func (c *Catalog) List(kind Kind) []Entry {
	found, version := c.scan()
	entries := []Entry{}
	for _, name := range found.names() {
		entry := Entry{Name: found[name][0].name, Source: found[name][0].source()}
		if definition, err := c.load(found, version, name); err != nil {
			entry.Error = err.Error()
		} else {
			entry.Kind, entry.Title = definition.Kind, definition.Title
		}
		if kind == "" || entry.Kind == kind {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Validate returns the mistakes in the text of a definition. path, which may be
// empty, is where the text stands or would stand. The error is for input past a limit.
func (c *Catalog) Validate(path string, data []byte) (fault.Problems, error) {
	found, own := c.scanWith(path)
	_, err := found.resolve(own, data)
	if err == nil {
		return fault.Problems{}, nil
	}
	if problems := fault.Of(err).Problems; len(problems) > 0 {
		return problems, nil
	}
	return nil, err
}

// scanWith is scan as if a definition stood at path, which may be empty.
func (c *Catalog) scanWith(path string) (index, origin) {
	if path == "" {
		found, _ := c.scan()
		return found, origin{}
	}
	folder, file := filepath.Dir(path), filepath.Base(path)
	folders := distinctFolders(c.folders)
	place := indexOfFolder(folders, folder)
	if place < 0 {
		// A file that is not installed yet may extend one beside it.
		folders, place = slices.Insert(folders, 0, folder), 0
	}
	folders[place] = folder
	found, _ := NewCatalog(folders).scan()
	own := origin{name: strings.TrimSuffix(file, filepath.Ext(file)), folder: folder, file: file}
	if key := strings.ToLower(own.name); !slices.Contains(found[key], own) {
		before := 0
		for before < len(found[key]) && slices.Contains(folders[:place], found[key][before].folder) {
			before++
		}
		// With nothing of that name behind it, "extends" is better called unknown than circular.
		if len(found[key]) > 0 {
			found[key] = slices.Insert(found[key], before, own)
		}
	}
	return found, own
}
