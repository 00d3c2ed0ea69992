package sshlink

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"slipway/definitions/fault"
)

// Alias is a host that the SSH configuration names. HostName and User are for
// display: they come from Host blocks alone, since a Match may need a command run.
type Alias struct {
	Name     string `json:"name"`
	HostName string `json:"hostName,omitempty"`
	User     string `json:"user,omitempty"`
}

// Aliases lists the hosts in a configuration and all that it includes, in order,
// leaving out patterns. An empty configFile stands for the user's own, which may
// be absent. It runs nothing.
func Aliases(configFile string) ([]Alias, error) {
	r, err := readConfig(configFile)
	if err != nil {
		return nil, err
	}
	aliases := []Alias{}
	for _, name := range r.names {
		aliases = append(aliases, r.alias(name))
	}
	return aliases, nil
}

func readConfig(configFile string) (*configReader, error) {
	r := &configReader{}
	err := r.read(expandHome(cmp.Or(configFile, "~/.ssh/config")), nil)
	if err != nil && (configFile != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fault.New(fault.Invalid, "cannot read the SSH configuration: %w; check that file", err)
	}
	return r, nil
}

type configReader struct {
	names    []string
	settings []setting
	// reading holds the files whose Include is being followed.
	reading []string
}

type setting struct {
	keyword, value string
	scope          scope
}

// scope holds the patterns of the Host line above a setting, and of those above
// each Include that led to it. A Match has no patterns, so it matches nothing.
type scope [][]string

func (s scope) covers(name string) bool {
	for _, patterns := range s {
		matched := false
		for _, pattern := range patterns {
			pattern, negated := strings.CutPrefix(pattern, "!")
			matches, _ := path.Match(pattern, name)
			if matches && negated {
				return false
			}
			matched = matched || matches
		}
		if !matched {
			return false
		}
	}
	return true
}

func (r *configReader) alias(name string) Alias {
	hostName := strings.NewReplacer("%%", "%", "%h", name).Replace(r.first("hostname", name))
	return Alias{Name: name, HostName: hostName, User: r.first("user", name)}
}

// first returns the value that holds, which in ssh is the first.
func (r *configReader) first(keyword, name string) string {
	for _, s := range r.settings {
		if s.keyword == keyword && s.scope.covers(name) {
			return s.value
		}
	}
	return ""
}

func (r *configReader) read(file string, outer scope) error {
	if slices.Contains(r.reading, file) {
		return nil
	}
	text, _, err := readText(file)
	if err != nil {
		return err
	}
	r.reading = append(r.reading, file)
	defer func() { r.reading = r.reading[:len(r.reading)-1] }()
	current := outer
	for line := range strings.Lines(string(text)) {
		keyword, args := splitLine(line)
		if len(args) == 0 {
			continue
		}
		switch keyword {
		case "host":
			current = append(slices.Clip(outer), args)
			for _, name := range args {
				if checkName("host", name) == nil && !slices.Contains(r.names, name) {
					r.names = append(r.names, name)
				}
			}
		case "match":
			current = outer
			if !strings.EqualFold(args[0], "all") {
				current = scope{nil}
			}
		case "hostname", "user":
			r.settings = append(r.settings, setting{keyword, args[0], current})
		case "include":
			if err := r.include(args, current); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *configReader) include(patterns []string, current scope) error {
	for _, pattern := range patterns {
		// ssh starts from ~/.ssh even for a file given with -F.
		pattern = expandHome(pattern)
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(expandHome("~/.ssh"), pattern)
		}
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			if info, err := os.Stat(file); err != nil || info.IsDir() {
				continue
			}
			if err := r.read(file, current); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	configLine = regexp.MustCompile(`^\s*(\w+)(?:\s*=|\s)(.*)`)
	configWord = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

func splitLine(line string) (keyword string, args []string) {
	parts := configLine.FindStringSubmatch(line)
	if parts == nil {
		return "", nil
	}
	for _, word := range configWord.FindAllString(parts[2], -1) {
		if word[0] == '#' {
			break
		}
		args = append(args, strings.Trim(word, `"'`))
	}
	return strings.ToLower(parts[1]), args
}
