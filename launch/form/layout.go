package form

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/launch/description"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/tool"
	"slipway/resourcemgr"
)

// Section is a group of fields.
type Section struct {
	ID     string  `json:"id" jsonschema:"program, build, resources, launcher, scheduler, environment, job, profile or debug. One that does not apply is left out."`
	Title  string  `json:"title"`
	Open   bool    `json:"open" jsonschema:"Show it unfolded at first: most launches need it, or this one uses it."`
	Fields []Field `json:"fields"`
}

// Lookup is the params of one call of definition/choices.
type Lookup struct {
	Name    string   `json:"name,omitempty"`
	Manager string   `json:"manager"`
	Modules []string `json:"modules,omitempty"`
	Setup   string   `json:"setup,omitempty"`
}

func findField(sections []Section, key string) *Field {
	for _, section := range sections {
		if i := slices.IndexFunc(section.Fields, func(f Field) bool { return strings.EqualFold(f.Key, key) }); i >= 0 {
			return &section.Fields[i]
		}
	}
	return nil
}

var launchSchema = sync.OnceValue(func() *jsonschema.Schema {
	// The protocol's own document is made of the same type.
	schema, _ := document.Schema(reflect.TypeFor[description.Description]())
	return schema
})

// layout is what a draft's fields depend on. A definition that cannot be loaded has no fields, and the preview says why.
type layout struct {
	*editing
	// launch is as much of the draft as can be read.
	launch    description.Description
	manager   string
	remote    bool
	scheduler *definitions.Definition
	launcher  *definitions.Definition
	// defaults are the manager's attributes.
	defaults description.Keys
	lookups  []Lookup
}

func (e *editing) layOut() ([]Section, []Lookup) {
	l := &layout{editing: e, lookups: []Lookup{}}
	l.launch, _ = e.Launch.Description()
	l.manager = l.launch.ManagerName()
	deciding := description.Description{Manager: l.launch.Manager, Within: l.launch.Within, Launcher: l.launch.Launcher}
	tools, err := e.Previewer.Tools(&deciding)
	if err != nil {
		// The scheduler's fields stay while the user types an allocation's id.
		tools, err = e.Previewer.Tools(&description.Description{Manager: l.launch.Manager})
	}
	if err == nil {
		l.manager, l.defaults = tools.Manager, tools.Defaults
		l.remote = e.isRemote(l.manager)
		l.scheduler, l.launcher = l.load(tools.Scheduler), l.load(tools.Launcher)
		l.lookups = append(l.lookups, Lookup{Manager: l.manager})
	}
	var sections []Section
	if l.launch.Allocation != nil {
		sections = l.allocationSections()
	} else {
		sections = l.programSections()
	}
	for i, section := range sections {
		isSet := func(field Field) bool { return e.Launch.Get(field.Key) != nil }
		sections[i].Open = section.Open || slices.ContainsFunc(section.Fields, isSet)
	}
	return slices.DeleteFunc(sections, func(section Section) bool { return len(section.Fields) == 0 }), l.lookups
}

func (l *layout) allocationSections() []Section {
	return []Section{
		{"program", "Allocation", true, []Field{l.cluster(), l.field("allocation.idle", "Release when idle for")}},
		l.resources(),
		l.schedulerOptions(),
		{"job", "Job", false, []Field{l.field("name", "Job name"), l.field("after", "After"), l.field("hold", "Hold")}},
	}
}

func (l *layout) programSections() []Section {
	return []Section{
		{"program", "Program", true, []Field{
			l.cluster(),
			l.file("program", "Program"),
			l.field("args", "Arguments"),
			l.browsable("cwd", "Folder", Browse{browseFolder, l.manager, l.cwd()}),
		}},
		{"build", "Sync and build", true, []Field{
			l.sync(),
			l.buildCommand(),
			l.browsable("modules", "Modules", Browse{Kind: browseModule, Manager: l.manager}),
			l.field("sync.isolate", "Run in a copy of the folder"),
			l.field("sync.overwrite", "Overwrite in a conflict"),
		}},
		l.resources(),
		l.launcherOptions(),
		l.schedulerOptions(),
		{"environment", "Environment and files", false, []Field{
			l.field("env", "Variables"),
			l.field("setup", "Setup"),
			l.field("wrapper", "Wrapper"),
			l.file("stdin", "Input"),
			l.field("stdout", "Output"),
			l.field("stderr", "Error output"),
			l.field("mergeOutput", "Merge output"),
			l.field("labelOutput", "Label output"),
			l.field("sync.exclude", "Do not sync"),
			l.browsable("sync.from", "Sync from", Browse{browseFolder, resourcemgr.Local, l.project}),
			l.field("sourceMap", "Source map"),
			l.field("build.flags", "Compiler options"),
			l.field("build.only", "Only build"),
			l.file("script", "Batch script"),
			l.scriptText(),
		}},
		{"job", "Job", false, []Field{
			l.field("name", "Job name"),
			l.field("array", "Array"),
			l.field("after", "After"),
			l.field("hold", "Hold"),
			l.field("interactive", "Interactive"),
			l.field("within", "Within"),
		}},
		l.toolSection(description.Profile, definitions.Profiler, "Profiler or checker"),
		l.toolSection(description.Debug, definitions.Debugger, "Debugger"),
	}
}

func (l *layout) load(name string) *definitions.Definition {
	if name == "" {
		return nil
	}
	definition, err := l.Catalog.Load(name)
	if err != nil {
		return nil
	}
	return definition
}

func (l *layout) namesOf(kind definitions.Kind) (names []string) {
	for _, entry := range l.Catalog.List(kind) {
		names = append(names, entry.Name)
	}
	return names
}

// field returns the field for one of the keys that every launch has.
func (l *layout) field(key, title string) Field {
	schema := launchSchema()
	for name := range strings.SplitSeq(key, ".") {
		schema = schema.Properties[name]
	}
	return newField(key, title, schema, l.Launch.Get(key), nil)
}

var capital = regexp.MustCompile(`[A-Z]`)

// fieldsOf returns the fields for the keys that a definition adds to one of a launch's tables.
func (l *layout) fieldsOf(table string, form *jsonschema.Schema, defaults description.Keys) (fields []Field) {
	for _, name := range form.PropertyOrder {
		key, schema := table+"."+name, form.Properties[name]
		words := strings.ToLower(capital.ReplaceAllString(name, " $0"))
		title := cmp.Or(schema.Title, strings.Replace(strings.ToUpper(words[:1])+words[1:], "Gpus", "GPUs", 1))
		fields = append(fields, newField(key, title, schema, l.Launch.Get(key), defaults.Get(name)))
	}
	return fields
}

func (l *layout) cluster() Field {
	field := l.field("manager", "Cluster")
	field.Description = ""
	if field.Text == "" {
		field.Placeholder = l.manager
	}
	var names []string
	for _, manager := range l.Managers.List() {
		names = append(names, manager.Name)
	}
	field.offer(names, "default: "+resourcemgr.Local)
	return field
}

func (l *layout) sync() Field {
	field := l.field("sync", "Sync the project")
	field.Text = strconv.FormatBool(l.launch.Syncs())
	return field
}

func (l *layout) buildCommand() Field {
	field := l.field("build.command", "Build command")
	if l.launch.Build != nil {
		field.Placeholder = new(description.Build).Code()
	}
	return field
}

func (l *layout) scriptText() Field {
	field := l.field("scriptText", "Text of a batch script")
	field.Widget, field.syntax = linesWidget, code
	return field
}

func (l *layout) browsable(key, title string, browse Browse) Field {
	field := l.field(key, title)
	field.Browse = &browse
	return field
}

// cwd returns the launch's folder as host/files takes it.
func (l *layout) cwd() string {
	if l.remote || strings.HasPrefix(l.launch.Cwd, "$") {
		return l.launch.Cwd
	}
	return sourcemap.LocalPath(l.project, l.launch.Cwd)
}

// file returns the field for a path that starts at cwd. A file that the sync is yet to bring is picked on this machine.
func (l *layout) file(key, title string) Field {
	isBuiltThere := key == "program" && l.launch.Build != nil
	if l.launch.Syncs() && !isBuiltThere {
		return l.browsable(key, title, Browse{browseFile, resourcemgr.Local, l.launch.Sync.Source(l.project)})
	}
	return l.browsable(key, title, Browse{browseFile, l.manager, l.cwd()})
}

func (l *layout) resources() Section {
	section := Section{ID: "resources", Title: "Resources", Open: true}
	if l.scheduler == nil {
		return section
	}
	if form, err := l.scheduler.ResourcesForm(); err == nil {
		section.Fields = l.fieldsOf("resources", form, nil)
	}
	return section
}

func (l *layout) schedulerOptions() Section {
	if l.scheduler == nil {
		return Section{}
	}
	title := "Options of " + cmp.Or(l.scheduler.Title, l.scheduler.Name)
	return Section{ID: "scheduler", Title: title, Fields: l.fieldsOf("attributes", l.scheduler.Form(), l.defaults)}
}

func (l *layout) launcherOptions() Section {
	choice := l.field("launcher", "Launcher")
	var options []Field
	if l.launcher != nil {
		if choice.Text == "" {
			choice.Placeholder = l.launcher.Name
		}
		// An attribute that the scheduler has too is one key, with one field.
		options = slices.DeleteFunc(l.fieldsOf("attributes", l.launcher.Form(), l.defaults), func(field Field) bool {
			return l.scheduler != nil && l.scheduler.Attributes.Has(strings.TrimPrefix(field.Key, "attributes."))
		})
		l.lookUp(l.launcher)
	}
	choice.offer(append(l.namesOf(definitions.Launcher), resourcemgr.NoLauncher), "default")
	return Section{ID: "launcher", Title: "MPI launcher", Fields: append([]Field{choice}, options...)}
}

// toolSection returns the fields of a launch's profile or debug, whose key is the name of the mode that needs it.
func (l *layout) toolSection(own description.Mode, kind definitions.Kind, title string) Section {
	if l.mode != "" && l.mode != description.Run && l.mode != own {
		return Section{}
	}
	table := string(own)
	choice := newField(table+".tool", title, &jsonschema.Schema{}, l.Launch.Get(table+".tool"), nil)
	unset, name := "none", choice.Text
	if name == "" && (l.mode == own || l.Launch.Get(table) != nil) {
		unset = "the best on the host"
		if kind == definitions.Debugger {
			name = l.defaultDebugger()
			unset = "default: " + name
		}
	}
	choice.offer(l.namesOf(kind), unset)
	section := Section{ID: table, Title: title, Open: l.mode == own, Fields: []Field{choice}}
	if definition := l.load(name); definition != nil {
		section.Fields = append(section.Fields, l.fieldsOf(table, description.Form(definition), nil)...)
		l.lookUp(definition)
	}
	return section
}

func (l *layout) defaultDebugger() string {
	debugger, _ := tool.Load(l.Catalog, &description.Description{Program: l.launch.Program, Debug: map[string]any{}})
	if debugger == nil {
		return ""
	}
	return debugger.Name
}

// lookUp has the client ask the host for the values of a tool's attributes, if the host can list any.
// The tool may be there only after the launch's setup and modules.
func (l *layout) lookUp(definition *definitions.Definition) {
	for _, attribute := range definition.Attributes.All() {
		if attribute.ChoicesFrom != "" && l.scheduler != nil {
			l.lookups = append(l.lookups, Lookup{definition.Name, l.manager, l.launch.Modules, string(l.launch.Setup)})
			return
		}
	}
}
