// Package jobscript writes the script that a job runs, and reads the records that the script leaves in the job's
// folder. docs/architecture.md lists those files.
//
// A job runs three files:
//
//   - job.sh (script.go) is what users read: the directives, and a line for each step of the launch.
//   - settings.sh (settings.go, load.sh) is beside it. It has what else is particular to the job, such as how it
//     learns its id, and it loads the runtime.
//   - runtime.sh (runtime.go, runtime/) is shared between jobs. It has the commands that job.sh uses, and supervises
//     the job. Start to read it at runtime/main.sh.
package jobscript
