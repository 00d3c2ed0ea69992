package slipway.eclipse.launch;

import java.util.ArrayList;
import java.util.List;
import org.eclipse.core.resources.IProject;
import org.eclipse.core.resources.ResourcesPlugin;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.core.runtime.IPath;
import org.eclipse.core.runtime.Status;
import org.eclipse.debug.core.DebugPlugin;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.ILaunchConfigurationType;
import org.eclipse.debug.core.ILaunchConfigurationWorkingCopy;
import org.eclipse.debug.core.ILaunchManager;

/**
 * The launch in a project's slipway.toml that a configuration stands for. A configuration holds none of the launch's
 * values, so none can be stale.
 *
 * @param name is empty for a new launch, which is not in the file yet
 */
record SavedLaunch(String project, String name) {
  static final String FILE = "slipway.toml";

  /** The attribute with changes that are not in the file yet, as the params of launch/form. */
  static final String CHANGES = "slipway.eclipse.changes";
  /** The attribute with the gdb for CDT. It belongs to this machine, and so not in a file that others share. */
  static final String LOCAL_GDB = "slipway.eclipse.localGdb";

  private static final String TYPE = "slipway.eclipse.job";
  private static final String PROJECT = "slipway.eclipse.project";
  private static final String NAME = "slipway.eclipse.launch";

  static ILaunchManager manager() {
    return DebugPlugin.getDefault().getLaunchManager();
  }

  static ILaunchConfigurationType type() {
    return manager().getLaunchConfigurationType(TYPE);
  }

  static SavedLaunch of(ILaunchConfiguration configuration) throws CoreException {
    return new SavedLaunch(configuration.getAttribute(PROJECT, ""), configuration.getAttribute(NAME, ""));
  }

  static List<ILaunchConfiguration> configurationsOf(String project) throws CoreException {
    List<ILaunchConfiguration> found = new ArrayList<>();
    for (ILaunchConfiguration configuration : manager().getLaunchConfigurations(type())) {
      if (of(configuration).project().equals(project)) {
        found.add(configuration);
      }
    }
    return found;
  }

  boolean isNew() {
    return name.isEmpty();
  }

  void storeIn(ILaunchConfigurationWorkingCopy configuration) {
    configuration.setAttribute(PROJECT, project);
    configuration.setAttribute(NAME, name);
  }

  /** Returns a configuration for it, under a free name. Those of all projects share one list. */
  ILaunchConfigurationWorkingCopy newConfiguration() throws CoreException {
    String title = isNew() ? project : name;
    if (!isNew() && manager().isExistingLaunchConfigurationName(title)) {
      title += " - " + project;
    }
    var configuration = type().newInstance(null, manager().generateLaunchConfigurationName(title));
    storeIn(configuration);
    return configuration;
  }

  IProject openProject() throws CoreException {
    if (project.isEmpty()) {
      throw new CoreException(Status.error("Choose a project: launches are kept in its " + FILE + "."));
    }
    IProject found = ResourcesPlugin.getWorkspace().getRoot().getProject(project);
    if (!found.isOpen()) {
      throw new CoreException(Status.error("The project " + project + " is not open."));
    }
    return found;
  }

  String directory() throws CoreException {
    IPath location = openProject().getLocation();
    if (location == null) {
      throw new CoreException(Status.error("The project " + project + " is not in a folder of this machine."));
    }
    return location.toOSString();
  }
}
