package slipway.eclipse.launch;

import java.util.List;
import org.eclipse.core.resources.IResource;
import org.eclipse.core.runtime.Adapters;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.ui.DebugUITools;
import org.eclipse.debug.ui.ILaunchShortcut;
import org.eclipse.jface.viewers.ISelection;
import org.eclipse.jface.viewers.IStructuredSelection;
import org.eclipse.jface.viewers.StructuredSelection;
import org.eclipse.jface.window.Window;
import org.eclipse.ui.IEditorPart;
import slipway.eclipse.Ui;

/** Run As, Profile As and Debug As: starts one of the project's launches, or opens the dialog for its first. */
public final class Shortcut implements ILaunchShortcut {
  @Override
  public void launch(ISelection selection, String mode) {
    if (selection instanceof IStructuredSelection elements) {
      launchProjectOf(elements.getFirstElement(), mode);
    }
  }

  @Override
  public void launch(IEditorPart editor, String mode) {
    launchProjectOf(editor.getEditorInput(), mode);
  }

  private static void launchProjectOf(Object element, String mode) {
    IResource resource = Adapters.adapt(element, IResource.class);
    if (resource == null) {
      return;
    }
    ProjectFiles.INSTANCE.read(resource.getProject()).whenCompleteAsync((read, failure) -> {
      if (failure != null) {
        Ui.showError(failure);
        return;
      }
      try {
        choose(resource.getProject().getName(), mode);
      } catch (CoreException unreadable) {
        Ui.showError(unreadable);
      }
    }, Ui::later);
  }

  private static void choose(String project, String mode) throws CoreException {
    List<ILaunchConfiguration> all = SavedLaunch.configurationsOf(project);
    if (all.size() > 1) {
      var dialog = Choosers.list(Ui.shell(), "Launches of " + project, "Choose the launch to " + mode + ":", all);
      if (dialog.open() == Window.OK) {
        start((ILaunchConfiguration) dialog.getFirstResult(), mode);
      }
    } else {
      start(all.isEmpty() ? new SavedLaunch(project, "").newConfiguration().doSave() : all.get(0), mode);
    }
  }

  private static void start(ILaunchConfiguration configuration, String mode) throws CoreException {
    if (SavedLaunch.of(configuration).isNew()) {
      String group = DebugUITools.getLaunchGroup(configuration, mode).getIdentifier();
      DebugUITools.openLaunchConfigurationDialogOnGroup(Ui.shell(), new StructuredSelection(configuration), group);
    } else {
      DebugUITools.launch(configuration, mode);
    }
  }
}
