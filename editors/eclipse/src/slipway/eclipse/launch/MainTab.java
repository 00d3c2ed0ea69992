package slipway.eclipse.launch;

import java.util.Arrays;
import java.util.stream.Stream;
import org.eclipse.core.resources.IProject;
import org.eclipse.core.resources.ResourcesPlugin;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Listener;
import org.eclipse.swt.widgets.Shell;

/** The first tab: the project, what runs, and how it is built. */
final class MainTab extends FieldsTab {
  private Combo project;
  private Button reload;

  MainTab(Form form) {
    super(form, "Program", "program", "build");
  }

  static Stream<String> openProjects() {
    IProject[] projects = ResourcesPlugin.getWorkspace().getRoot().getProjects();
    return Arrays.stream(projects).filter(IProject::isOpen).map(IProject::getName);
  }

  @Override
  protected void createOwnRows(Composite parent) {
    new Label(parent, SWT.NONE).setText("Project:");
    project = new Combo(parent, SWT.READ_ONLY);
    project.setItems(openProjects().toArray(String[]::new));
    project.addListener(SWT.Selection, event -> form.setProject(project.getText()));
    GridDataFactory.fillDefaults().grab(true, false).hint(100, SWT.DEFAULT).applyTo(project);
    reload = createPushButton(parent, "Reload", null);
    reload.setToolTipText("Drop the changes that are not in " + SavedLaunch.FILE);
    reload.addListener(SWT.Selection, event -> form.discard());

    // The user may be back from editing the file.
    Shell dialog = parent.getShell();
    Listener refresh = event -> form.refresh();
    dialog.addListener(SWT.Activate, refresh);
    parent.addDisposeListener(event -> dialog.removeListener(SWT.Activate, refresh));
  }

  @Override
  protected void showContent() {
    project.setText(form.saved().project());
    project.setEnabled(form.saved().isNew());
    reload.setEnabled(form.differsFromFile());
    super.showContent();
  }

  @Override
  public String getErrorMessage() {
    return form.failure() == null ? super.getErrorMessage() : form.failure();
  }
}
