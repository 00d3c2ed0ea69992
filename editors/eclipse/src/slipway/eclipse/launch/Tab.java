package slipway.eclipse.launch;

import java.util.ArrayList;
import java.util.List;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.ILaunchConfigurationWorkingCopy;
import org.eclipse.debug.ui.AbstractLaunchConfigurationTab;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import org.eclipse.ui.ISharedImages;
import org.eclipse.ui.PlatformUI;
import slipway.eclipse.Protocol;

/** A tab of the dialog. Below its content, and so just above Apply, it lists what is wrong with the launch. */
abstract class Tab extends AbstractLaunchConfigurationTab {
  /** More would push the fields out of the dialog. */
  private static final int MAX_NOTES = 4;

  /** A line of that list. With a key, it offers to remove that key from the launch. */
  private record Note(String image, String text, String removable) {}

  protected final Form form;

  private final String name;
  private Composite footer;
  private List<Note> notes = List.of();

  Tab(Form form, String name) {
    this.form = form;
    this.name = name;
  }

  protected abstract Control createContent(Composite parent);

  protected abstract void showContent();

  /** Whether a problem is this tab's to report. */
  protected abstract boolean has(Protocol.FormProblem problem);

  @Override
  public final void createControl(Composite parent) {
    Composite page = new Composite(parent, SWT.NONE);
    GridLayoutFactory.swtDefaults().applyTo(page);
    GridDataFactory.fillDefaults().grab(true, true).hint(400, 150).applyTo(createContent(page));
    footer = new Composite(page, SWT.NONE);
    GridLayoutFactory.fillDefaults().numColumns(3).applyTo(footer);
    GridDataFactory.fillDefaults().applyTo(footer);
    setControl(page);
  }

  final void show() {
    showContent();
    List<Note> now = new ArrayList<>();
    if (form.failure() != null) {
      now.add(new Note(ISharedImages.IMG_OBJS_ERROR_TSK, form.failure(), null));
    }
    for (Protocol.FormProblem problem : form.problems()) {
      now.add(new Note(ISharedImages.IMG_OBJS_ERROR_TSK, textOf(problem), problem.removable ? problem.key : null));
    }
    form.warnings().forEach(warning -> now.add(new Note(ISharedImages.IMG_OBJS_WARN_TSK, warning, null)));
    if (!now.equals(notes)) {
      notes = now;
      drawNotes();
    }
  }

  private void drawNotes() {
    for (Control old : footer.getChildren()) {
      old.dispose();
    }
    for (Note note : notes.subList(0, Math.min(notes.size(), MAX_NOTES))) {
      new Label(footer, SWT.NONE).setImage(PlatformUI.getWorkbench().getSharedImages().getImage(note.image()));
      Label text = new Label(footer, SWT.WRAP);
      text.setText(LegacyActionTools.escapeMnemonics(note.text()));
      GridDataFactory.fillDefaults().align(SWT.FILL, SWT.CENTER).grab(true, false).hint(100, SWT.DEFAULT)
          .span(note.removable() == null ? 2 : 1, 1).applyTo(text);
      if (note.removable() != null) {
        Button remove = createPushButton(footer, "Remove It", null);
        remove.addListener(SWT.Selection, event -> form.type(note.removable(), ""));
      }
    }
    footer.getParent().layout(true, true);
  }

  private static String textOf(Protocol.FormProblem problem) {
    return problem.key.isEmpty() ? problem.message : problem.key + ": " + problem.message;
  }

  @Override
  public String getErrorMessage() {
    return form.problems().stream().filter(this::has).map(Tab::textOf).findFirst().orElse(null);
  }

  @Override
  public final boolean isValid(ILaunchConfiguration configuration) {
    return getErrorMessage() == null;
  }

  @Override
  public final String getName() {
    return name;
  }

  @Override
  public final void setDefaults(ILaunchConfigurationWorkingCopy configuration) {}

  @Override
  public void initializeFrom(ILaunchConfiguration configuration) {}

  @Override
  public final void performApply(ILaunchConfigurationWorkingCopy configuration) {
    form.writeTo(configuration);
  }

  @Override
  public final void activated(ILaunchConfigurationWorkingCopy configuration) {
    form.refreshWithSuggestions();
  }
}
