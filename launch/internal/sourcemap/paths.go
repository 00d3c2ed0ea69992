package sourcemap

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"slipway/definitions/shell"
)

// Within returns a path that the user has written for the host, as seen from a folder there.
func Within(folder shell.Word, written string) shell.Word {
	if written == "" || written == "." {
		return folder
	}
	word := shell.Path(written)
	text := word.Text()
	if strings.HasPrefix(text, "/") || strings.HasPrefix(text, "${") || filepath.IsAbs(text) {
		return word
	}
	return shell.Word(strings.TrimSuffix(string(folder), "/")) + "/" + word
}

// LocalPath returns a path that the user has written for this machine, as seen from a folder here.
func LocalPath(folder, written string) string {
	if rest, ok := strings.CutPrefix(written+"/", "~/"); ok {
		folder, _ = os.UserHomeDir()
		written = rest
	}
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(folder, written)
}

// Below returns a path on the host as seen from the first of the folders that holds it. A folder holds itself, as ".".
func Below(name string, folders ...string) (rest string, ok bool) {
	for _, folder := range folders {
		rest, ok := strings.CutPrefix(path.Clean(name)+"/", strings.TrimSuffix(path.Clean(folder), "/")+"/")
		if ok {
			return path.Clean("./" + rest), true
		}
	}
	return "", false
}

// Expand fills in the variables of a word. One that getenv does not know stays as ${NAME}.
func Expand(word shell.Word, getenv func(string) string) string {
	text, _ := word.Expand(func(name string) string {
		if value := getenv(name); value != "" {
			return value
		}
		return "${" + name + "}"
	})
	return text
}

// ExpandAll is Expand for each of some words.
func ExpandAll(words []shell.Word, getenv func(string) string) (texts []string) {
	for _, word := range words {
		texts = append(texts, Expand(word, getenv))
	}
	return texts
}
