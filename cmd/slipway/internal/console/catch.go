package console

import (
	"fmt"
	"slices"
	"strings"
)

// filter is a kind of error that can stop a rank.
type filter struct {
	Name  string `json:"filter"`
	Label string
	On    bool `json:"default"`
}

type catches struct {
	filters []filter
	// changed is whether the user has switched any. Until then the session keeps its own defaults.
	changed bool
}

// offer takes the filters of a new session, unless the user has switched those of an earlier one.
func (cs *catches) offer(filters []filter) {
	if !cs.changed {
		cs.filters = filters
	}
}

// catch lists the filters, or switches one.
func (c *Console) catch(in invocation) error {
	if in.text == "" {
		for _, f := range c.catches.filters {
			c.printFilter(f)
		}
		return nil
	}
	name, state := cutWord(in.text)
	index := slices.IndexFunc(c.catches.filters, func(f filter) bool { return f.Name == name })
	if index < 0 {
		return fmt.Errorf("%q cannot be caught; give one of %s, or try gdb catch %s",
			name, strings.Join(c.catches.names(), ", "), in.text)
	}
	if state != "" && state != "on" && state != "off" {
		return fmt.Errorf("write catch %s, or catch %[1]s off", name)
	}
	c.catches.filters[index].On, c.catches.changed = state != "off", true
	if err := c.restoreCatches(); err != nil {
		return err
	}
	c.printFilter(c.catches.filters[index])
	return nil
}

func (cs *catches) names() (names []string) {
	for _, f := range cs.filters {
		names = append(names, f.Name)
	}
	return names
}

func (c *Console) printFilter(f filter) {
	state := "off"
	if f.On {
		state = "on"
	}
	c.screen.print("%-10s %-3s  %s", f.Name, state, f.Label)
}

// restoreCatches tells the session which filters are on.
func (c *Console) restoreCatches() error {
	if !c.catches.changed || c.ended {
		return nil
	}
	on := []string{}
	for _, f := range c.catches.filters {
		if f.On {
			on = append(on, f.Name)
		}
	}
	return c.do("setExceptionBreakpoints", object{"filters": on})
}
