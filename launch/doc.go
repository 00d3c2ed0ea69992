// Package launch turns a launch description into a job, and looks into the jobs
// that come of it. Its files, by topic:
//
//   - A launch and where it is kept: description, project, import, forms.
//   - From a launch to a job script and a submit command: service, render, spec, script, tool, paths.
//   - What happens on the host first: prepare, setup, build, errand, transfer.
//   - The same as commands for a client to run: resolve, debugsteps, target, trydebugger.
//   - A job on record, and its profile: job, profiles.
//   - Debugging: debugger and hub for every mode; session, attach and entry for a debug
//     adapter; servers and symbols for an editor's own gdb; stacks and recorded for stacks.
package launch
