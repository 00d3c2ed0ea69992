package slipway.eclipse.views;

import java.util.Objects;
import org.eclipse.jface.action.Action;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.jface.dialogs.IDialogConstants;
import org.eclipse.jface.dialogs.MessageDialog;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.jface.resource.ImageDescriptor;
import org.eclipse.jface.resource.ResourceLocator;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.CTabFolder;
import org.eclipse.swt.custom.CTabItem;
import org.eclipse.swt.layout.GridData;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Text;
import org.eclipse.ui.IViewPart;
import org.eclipse.ui.IWorkbenchPage;
import org.eclipse.ui.PartInitException;
import org.eclipse.ui.PlatformUI;
import slipway.eclipse.Activator;
import slipway.eclipse.Ui;

/** The small parts that the views share. Labels take &amp; for a mnemonic, so all text for them passes through here. */
final class Widgets {
  private Widgets() {}

  static String literal(String text) {
    return LegacyActionTools.escapeMnemonics(Objects.requireNonNullElse(text, ""));
  }

  /** Makes a row of controls across a parent that has a grid. */
  static Composite bar(Composite parent, int columns) {
    Composite bar = new Composite(parent, SWT.NONE);
    GridLayoutFactory.fillDefaults().numColumns(columns).margins(4, 2).applyTo(bar);
    GridDataFactory.fillDefaults().grab(true, false).applyTo(bar);
    return bar;
  }

  static CTabFolder tabs(Composite parent) {
    CTabFolder tabs = new CTabFolder(parent, SWT.FLAT);
    GridDataFactory.fillDefaults().grab(true, true).applyTo(tabs);
    return tabs;
  }

  static void tab(CTabFolder tabs, String title, Control content) {
    CTabItem tab = new CTabItem(tabs, SWT.NONE);
    tab.setText(title);
    tab.setControl(content);
    tabs.setSelection(0);
  }

  static void filter(Composite parent, Rows<?>... tables) {
    Text filter = new Text(parent, SWT.SEARCH | SWT.ICON_CANCEL);
    filter.setMessage("Filter");
    GridDataFactory.fillDefaults().align(SWT.END, SWT.CENTER).hint(150, SWT.DEFAULT).applyTo(filter);
    for (Rows<?> table : tables) {
      filter.addModifyListener(event -> table.filter(filter.getText()));
    }
  }

  /** Makes a label for {@link #say}, across a parent that has a grid. */
  static Label note(Composite parent) {
    Label note = new Label(parent, SWT.WRAP);
    GridDataFactory.fillDefaults().align(SWT.FILL, SWT.CENTER).grab(true, false).hint(0, SWT.DEFAULT).indent(4, 0)
        .exclude(true).applyTo(note);
    return note;
  }

  /** Shows a text in a note, which takes no room while it is empty. */
  static void say(Label note, String text) {
    if (!note.getText().equals(literal(text))) {
      note.setText(literal(text));
      note.setVisible(!note.getText().isEmpty());
      ((GridData) note.getLayoutData()).exclude = note.getText().isEmpty();
      note.requestLayout();
    }
  }

  static Action action(String text, String icon, Runnable task) {
    Action action = new Action(text) {
      @Override
      public void run() {
        task.run();
      }
    };
    action.setImageDescriptor(icon(icon));
    return action;
  }

  static ImageDescriptor icon(String name) {
    return ResourceLocator.imageDescriptorFromBundle(Activator.ID, "icons/" + name + ".png").orElseThrow();
  }

  /** Asks before something that cannot be undone, so Enter says no. */
  static boolean confirm(String question, String detail, String yes) {
    String message = literal(question + "\n\n" + detail);
    String[] buttons = {yes, IDialogConstants.NO_LABEL};
    return new MessageDialog(Ui.shell(), "Slipway", null, message, MessageDialog.QUESTION, 1, buttons).open() == 0;
  }

  /** Returns the page of the window that was last active. */
  static IWorkbenchPage page() {
    var window = PlatformUI.getWorkbench().getActiveWorkbenchWindow();
    return (window == null ? PlatformUI.getWorkbench().getWorkbenchWindows()[0] : window).getActivePage();
  }

  /** Brings a view to the front, and leaves the focus where it is. */
  static IViewPart showView(String id) {
    try {
      IViewPart view = page().showView(id, null, IWorkbenchPage.VIEW_VISIBLE);
      page().bringToTop(view);
      return view;
    } catch (PartInitException failure) {
      throw new IllegalStateException(failure);
    }
  }
}
