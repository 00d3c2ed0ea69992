/**
 * The launch configuration type: its dialog, its copy of slipway.toml's list of launches, and running, profiling and
 * debugging a launch.
 */
package slipway.eclipse.launch;
