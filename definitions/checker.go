package definitions

// Checker marks a profiler that looks for errors instead of measuring. It is stored with a job, so its JSON keys must stay.
type Checker struct {
	Format    CheckerFormat `json:"format,omitempty" jsonschema:"What the tool writes."`
	Libraries []string      `json:"libraries,omitempty" jsonschema:"How the file names of MPI's libraries start. What these leak or leave unset is no finding."`
}

// CheckerFormat names a kind of report.
type CheckerFormat string

// The formats of reports.
const (
	ASanFormat     CheckerFormat = "asan"
	UBSanFormat    CheckerFormat = "ubsan"
	ValgrindFormat CheckerFormat = "valgrind"
)

// Choices lists the formats.
func (CheckerFormat) Choices() []string {
	return []string{string(ASanFormat), string(UBSanFormat), string(ValgrindFormat)}
}

// IsChecker reports whether a profiler looks for errors, and so leaves no profile.
func (d *Definition) IsChecker() bool { return d.Checker.Format != "" }
