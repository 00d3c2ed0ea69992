package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/resourcemgr"
)

// nodeStyle is how a state is drawn. The marks differ, so that the map reads without colour too.
type nodeStyle struct{ state, mark, color string }

var nodeStyles = []nodeStyle{
	{"idle", ".", "32"},
	{"mixed", "+", "33"},
	{"busy", "#", "34"},
	{"offline", "o", "35"},
	{"down", "X", "1;31"},
	{"unknown", "?", "37"},
}

// nodeMap draws a mark for each node, in tens. Each row starts with the name of its first node.
func nodeMap(nodes []resourcemgr.Node, width int, colored bool) string {
	marks, counts := map[string]string{}, map[string]int{}
	for _, style := range nodeStyles {
		marks[style.state] = style.mark
		if colored {
			marks[style.state] = "\x1b[" + style.color + "m" + style.mark + "\x1b[0m"
		}
	}
	var labelWidth, cores, used int
	for _, node := range nodes {
		labelWidth = max(labelWidth, len(node.Name))
		counts[string(node.State)]++
		if node.Cores != nil && node.CoresUsed != nil {
			cores += *node.Cores
			used += *node.CoresUsed
		}
	}
	var out strings.Builder
	// Ten marks and the space before them take 11 columns.
	tensPerRow := min(max((width-labelWidth-1)/11, 1), 10)
	for row := range slices.Chunk(nodes, 10*tensPerRow) {
		fmt.Fprintf(&out, "%-*s", labelWidth, printable(row[0].Name))
		for i, node := range row {
			if i%10 == 0 {
				out.WriteByte(' ')
			}
			out.WriteString(cmp.Or(marks[string(node.State)], marks["unknown"]))
		}
		out.WriteByte('\n')
	}
	var legend []string
	for _, style := range nodeStyles {
		if counts[style.state] > 0 {
			legend = append(legend, fmt.Sprintf("%s %d %s", marks[style.state], counts[style.state], style.state))
		}
	}
	return fmt.Sprintf("%s\n%s   %d of %d cores in use\n", out.String(), strings.Join(legend, "   "), used, cores)
}
