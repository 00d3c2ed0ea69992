package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// sumCommands returns the calls with which inspect.sh prints the checksums of files and links.
func sumCommands(names map[kind][]string) string {
	return commands("sum_files", names[kindFile]) + commands("sum_links", names[kindLink])
}

var sumLine = regexp.MustCompile(`(?m)^(\\?)([0-9a-f]{64}) [ *]\./`)

var unescape = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r")

// parseSums reads sha256sum's output. GNU's escapes odd names and marks their
// lines with a backslash; BusyBox's prints them as they are, newlines and all.
func parseSums(text string) map[string]string {
	sums := map[string]string{}
	for _, at := range slices.Backward(sumLine.FindAllStringSubmatchIndex(text, -1)) {
		name := strings.TrimSuffix(text[at[1]:], "\n")
		if at[3] > at[2] {
			name = unescape.Replace(name)
		}
		sum, _ := hex.DecodeString(text[at[4]:at[5]])
		sums[name] = shorten(sum)
		text = text[:at[0]]
	}
	return sums
}

// sum returns an entry's checksum. It is empty if the entry cannot be read, which
// the attempt to send it will report.
func (t *tree) sum(ctx context.Context, e entry) string {
	if e.kind == kindLink {
		target, err := t.target(e)
		if err != nil {
			return ""
		}
		return linkSum(target)
	}
	file, err := os.Open(t.local(e.name))
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	for ctx.Err() == nil {
		_, err := io.CopyN(hash, file, min(e.info.Size()+1, 8<<20))
		if errors.Is(err, io.EOF) {
			return shorten(hash.Sum(nil))
		}
		if err != nil {
			break
		}
	}
	return ""
}

// linkSum is the sum of what readlink prints.
func linkSum(target string) string {
	sum := sha256.Sum256([]byte(target + "\n"))
	return shorten(sum[:])
}

// shorten returns a SHA-256 sum in the form that manifests store.
func shorten(sum []byte) string { return base64.RawURLEncoding.EncodeToString(sum[:15]) }
