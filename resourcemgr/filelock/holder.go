package filelock

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// unknownTable is the table of a process that cannot look into its own.
const unknownTable = "unknown"

// self returns the table of processes that this one is in, and its start time. A table is one pid namespace during one
// boot of one machine.
var self = sync.OnceValues(func() (table, start string) {
	boot, errBoot := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, errNamespace := os.Readlink("/proc/self/ns/pid")
	// This is another pid if /proc is that of another namespace.
	pid, _ := os.Readlink("/proc/self")
	start, errStart := startOf(pid)
	if errors.Join(errBoot, errNamespace, errStart) != nil || pid != strconv.Itoa(os.Getpid()) {
		return unknownTable, "0"
	}
	sum := sha256.Sum256(append(boot, namespace...))
	return fmt.Sprintf("%x", sum[:8]), start
})

// newHolderName returns TABLE.PID.START.RANDOM.
func newHolderName() string {
	table, start := self()
	return fmt.Sprintf("%s.%d.%s.%s", table, os.Getpid(), start, rand.Text()[:10])
}

// livesHere reports whether a holder lives. That is known only if it is in the same table as this process.
func livesHere(holder string) (alive, known bool) {
	table, _ := self()
	parts := strings.Split(holder, ".")
	if len(parts) != 4 || parts[0] != table || table == unknownTable {
		return false, false
	}
	start, err := startOf(parts[1])
	if err != nil {
		return false, errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH)
	}
	return start == parts[2], true
}

// The places of some fields in what statOf returns.
const stateField, startField = 0, 19

// statOf returns the fields of a process's stat that follow the program's name, which may hold any character.
// A zombie does not exist.
func statOf(pid string) ([]string, error) {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startField || fields[stateField] == "Z" {
		return nil, fs.ErrNotExist
	}
	return fields, nil
}

// startOf returns the start time of a process, which tells it from a later one of its pid.
func startOf(pid string) (string, error) {
	fields, err := statOf(pid)
	if err != nil {
		return "", err
	}
	return fields[startField], nil
}

// isStopped reports whether a process has been stopped by a signal, such as that of Ctrl-Z.
func isStopped(pid int) bool {
	fields, err := statOf(strconv.Itoa(pid))
	return err == nil && fields[stateField] == "T"
}
