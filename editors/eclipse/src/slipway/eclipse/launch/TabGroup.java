package slipway.eclipse.launch;

import java.util.ArrayList;
import java.util.List;
import org.eclipse.core.resources.IProject;
import org.eclipse.core.resources.IResource;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.ILaunchConfigurationWorkingCopy;
import org.eclipse.debug.core.ILaunchManager;
import org.eclipse.debug.ui.AbstractLaunchConfigurationTabGroup;
import org.eclipse.debug.ui.DebugUITools;
import org.eclipse.debug.ui.ILaunchConfigurationDialog;
import slipway.eclipse.Ui;

/** The tabs of a launch in the dialogs for Run, Profile and Debug. Each holds some sections of the service's form. */
public final class TabGroup extends AbstractLaunchConfigurationTabGroup {
  private final List<Tab> tabs = new ArrayList<>();
  private ILaunchConfigurationDialog dialog;
  private Form form;

  @Override
  public void createTabs(ILaunchConfigurationDialog owner, String mode) {
    dialog = owner;
    form = new Form(mode, this::show);
    tabs.add(new MainTab(form));
    tabs.add(new FieldsTab(form, "Resources", "resources", "launcher"));
    tabs.add(new FieldsTab(form, "Scheduler", "scheduler", "job"));
    tabs.add(new FieldsTab(form, "Environment", "environment"));
    if (mode.equals(ILaunchManager.PROFILE_MODE)) {
      tabs.add(new FieldsTab(form, "Profiler", "profile"));
    } else if (mode.equals(ILaunchManager.DEBUG_MODE)) {
      tabs.add(new DebuggerTab(form));
    }
    tabs.add(new ScriptTab(form));
    setTabs(tabs.toArray(Tab[]::new));
    ProjectFiles.INSTANCE.listeners.add(form);
  }

  private void show() {
    if (tabs.isEmpty()) {
      return;
    }
    tabs.forEach(Tab::show);
    dialog.updateButtons();
    dialog.updateMessage();
  }

  @Override
  public void setDefaults(ILaunchConfigurationWorkingCopy configuration) {
    IResource selected = DebugUITools.getSelectedResource();
    IProject project = selected == null ? null : selected.getProject();
    String name = project == null ? MainTab.openProjects().findFirst().orElse("") : project.getName();
    new SavedLaunch(name, "").storeIn(configuration);
    if (!name.isEmpty()) {
      configuration.rename(SavedLaunch.manager().generateLaunchConfigurationName(name));
    }
  }

  @Override
  public void initializeFrom(ILaunchConfiguration configuration) {
    try {
      form.readFrom(configuration);
    } catch (CoreException failure) {
      Ui.showError(failure);
    }
    super.initializeFrom(configuration);
  }

  @Override
  public void dispose() {
    ProjectFiles.INSTANCE.listeners.remove(form);
    tabs.clear();
    super.dispose();
  }
}
