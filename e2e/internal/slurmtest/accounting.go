package slurmtest

import (
	_ "embed"
	"os"
	"testing"

	"slipway/e2e/internal/clustertest"
	st "slipway/e2e/internal/slipwaytest"
)

var (
	//go:embed slurmdbd.conf
	accountingConfiguration string
	//go:embed database.sh
	databaseScript string
)

// accountingSettings returns the lines of slurm.conf that send jobs to slurmdbd.
func (c *Cluster) accountingSettings() []string {
	return []string{
		"AccountingStorageType=accounting_storage/slurmdbd",
		"AccountingStorageHost=" + clustertest.Address,
		// With munge, this names the socket through which slurmdbd's clients prove themselves.
		"AccountingStoragePass=" + c.Path("munge.socket"),
	}
}

func (c *Cluster) startAccounting(t testing.TB) {
	t.Helper()
	st.Need(t, "slurmdbd", "mariadbd", "mariadb-install-db")
	socket := c.Path("database.socket")
	c.Boot("database", "sh", "-c", databaseScript, "database.sh", socket)
	c.Until("the database", func() bool {
		_, err := os.Stat(socket)
		return err == nil
	})

	// slurmdbd looks for its configuration beside slurm.conf.
	c.Write("slurmdbd.conf", 0o600, c.expand(accountingConfiguration))
	c.StartAccountingDaemon()
	c.Run("sacctmgr", "--immediate", "add", "cluster", "test")
}

// StartAccountingDaemon starts slurmdbd.
func (c *Cluster) StartAccountingDaemon() {
	c.Boot("slurmdbd", "env", "MYSQL_UNIX_PORT="+c.Path("database.socket"), "slurmdbd", "-D")
	c.Until("slurmdbd", func() bool { return c.Command("sacctmgr", "list", "cluster").Run() == nil })
}

// StopAccountingDaemon shuts slurmdbd down. The controller keeps its news until that is back.
func (c *Cluster) StopAccountingDaemon() { c.Stop("slurmdbd") }
