package slurmtest

import (
	"strings"
	"testing"

	"slipway/resourcemgr/sshtest"
)

// StartBehindGateways returns a Slurm whose login node, with a tcsh account, stands behind two gateways.
// It takes further lines of slurm.conf.
func StartBehindGateways(t testing.TB, settings ...string) (*Cluster, *sshtest.Chain) {
	t.Helper()
	cluster := Start(t, Options{Settings: settings})
	return cluster, cluster.StartLoginNode(t, sshtest.Options{Gateways: 2, Shell: "tcsh"})
}

// StartLoginNode returns a chain of SSH servers, the last of which has the cluster's network and variables.
func (c *Cluster) StartLoginNode(t testing.TB, options sshtest.Options) *sshtest.Chain {
	t.Helper()
	options.Prefix = []string{"nsenter", "--net=" + c.Namespace()}
	options.Env = map[string]string{}
	for _, variable := range c.Env() {
		name, value, _ := strings.Cut(variable, "=")
		options.Env[name] = value
	}
	return sshtest.Start(t, options)
}
