//go:build unix

package lsf

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// site is an installation of LSF. The stand-ins go by these fields, and Slipway sees only what they print and the
// files that install writes.
type site struct {
	// Product is the start of lsid's first line. FixPack is that of 10.1, and is 0 for all else.
	Product string
	FixPack int
	// Conf holds the parameters of lsf.conf, and Methods those of ReservationUsage in lsb.resources.
	Conf, Methods map[string]string
	PerTask, CSM  bool
}

func ibm(fixPack int) site {
	return site{Product: fmt.Sprintf("IBM Spectrum LSF Standard 10.1.0.%d", fixPack), FixPack: fixPack}
}

var (
	lsf9      = site{Product: "IBM Platform LSF Standard 9.1.3.0"}
	volclava1 = site{Product: "volclava project 1.0.0"}
	volclava2 = site{Product: "volclava project 2.2"}
	openlava  = site{Product: "openlava project 2.2"}
)

func (s site) isIBM() bool { return strings.HasPrefix(s.Product, "IBM") }

// with returns the site with parameters in its lsf.conf, each as NAME=VALUE.
func (s site) with(parameters ...string) site {
	s.Conf = map[string]string{}
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		s.Conf[name] = value
	}
	return s
}

func (s site) perTask() site {
	s.PerTask = true
	return s
}

func (s site) reserving(resource, method string) site {
	s.Methods = map[string]string{resource: method}
	return s
}

// install gives a new user the site, whose files are in conf.
func (s site) install(t *testing.T) *st.Home {
	t.Helper()
	h := st.NewHome(t)
	conf := "# LSF_UNIT_FOR_LIMITS=TB\nLSB_CONFDIR=" + h.Path("conf/lsbatch") + "\n"
	for name, value := range s.Conf {
		conf += fmt.Sprintf("%s=%q # as agreed\n", name, value)
	}
	h.Write("conf/lsf.conf", conf)
	usage := "Begin ReservationUsage\nRESOURCE METHOD RESERVE\n"
	for resource, method := range s.Methods {
		usage += resource + "\t" + method + " N\n"
	}
	h.Write("conf/lsbatch/one/configdir/lsb.resources", usage+"End ReservationUsage\n")
	truth, err := json.Marshal(s)
	require.NoError(t, err)
	h.Write("bin/site.json", string(truth))

	self, err := os.Executable()
	require.NoError(t, err)
	for name := range standIns {
		require.NoError(t, os.Symlink(self, h.Path("bin/"+name)))
	}
	h.Env = append(h.Env,
		"PATH="+h.Path("bin")+":"+os.Getenv("PATH"), "LSF_ENVDIR="+h.Path("conf"), "STAND_IN="+h.Path("bin"))
	return h
}

// serve starts the service, with a manager m of the site.
func (s site) serve(h *st.Home, attributes M) *st.Client {
	definition := "openlava"
	if s.isIBM() {
		definition = "lsf"
	}
	c := h.Serve()
	c.Do("manager/add", M{"name": "m", "definition": definition, "attributes": attributes})
	return c
}

var standIns = map[string]func(site, []string) error{
	"bsub":    bsub,
	"bparams": bparams,
	"lsid": func(s site, _ []string) error {
		_, err := fmt.Printf("%s, May 13 2025\n\nMy cluster name is one\nMy master name is head\n", s.Product)
		return err
	},
	"bjobs": bjobs,
	"bhist": func(site, []string) error { return refusal("No matching job found") },
	"bkill": func(site, []string) error { return refusal("Job <1>: Job has already finished") },
}

// refusal is an error in LSF's own words.
type refusal string

func (r refusal) Error() string { return string(r) }

func standInFile(name string) string { return filepath.Join(os.Getenv("STAND_IN"), name) }

func runStandIn(command func(site, []string) error) (exitCode int) {
	var s site
	err := json.Unmarshal([]byte(st.ReadFile(standInFile("site.json"))), &s)
	if err == nil {
		err = command(s, os.Args[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 255
	}
	return 0
}

// bjobs says of each job that it was killed, so that no test waits for one.
func bjobs(_ site, args []string) error {
	var rows strings.Builder
	for _, id := range args {
		if number(id) > 0 {
			rows.WriteString(id + "|EXIT|TERM_OWNER\n")
		}
	}
	_, err := fmt.Print(rows.String())
	return err
}

func bparams(s site, args []string) error {
	name, value := "RESOURCE_RESERVE_PER_TASK", "N"
	if s.PerTask {
		value = "Y"
	}
	if s.Product == lsf9.Product {
		name = "RESOURCE_RESERVE_PER_SLOT"
	}
	switch {
	case args[0] == "-a" && !s.isIBM():
		return refusal("bparams: invalid option -- 'a'")
	case args[0] == "-a" || s.Product == volclava2.Product:
		fmt.Printf("\t%s = %s\n", name, value)
	}
	fmt.Println("\tDEFAULT_QUEUE = normal")
	return nil
}
