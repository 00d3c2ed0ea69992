package slurmtest

import (
	"strings"
	"testing"

	"slipway/resourcemgr/sshtest"
)

// StartBehindGateways is a Slurm whose login node, with a tcsh account, stands behind two gateways.
// It takes further lines of slurm.conf.
func StartBehindGateways(t testing.TB, settings ...string) (*Cluster, *sshtest.Chain) {
	t.Helper()
	cluster, env := Start(t, Options{Settings: settings}), map[string]string{}
	for _, variable := range cluster.Env() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return cluster, sshtest.Start(t, sshtest.Options{Gateways: 2, Shell: "tcsh", Env: env, Prefix: []string{"nsenter", "--net=" + cluster.Namespace()}})
}
