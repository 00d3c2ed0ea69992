package slipway.eclipse.launch;

import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Text;

/** The debugger's fields, and the gdb that CDT runs on this machine. */
final class DebuggerTab extends FieldsTab {
  private Text localGdb;

  DebuggerTab(Form form) {
    super(form, "Debugger", "debug");
  }

  @Override
  protected void createOwnRows(Composite parent) {
    new Label(parent, SWT.NONE).setText("gdb for CDT:");
    localGdb = new Text(parent, SWT.BORDER);
    localGdb.setMessage("gdb");
    localGdb.addListener(SWT.FocusIn, event -> describe(
        "In the mode server: the gdb on this machine. It must know the cluster's processor, as gdb-multiarch does."));
    localGdb.addListener(SWT.Modify, event -> {
      if (!localGdb.getText().equals(form.localGdb())) {
        form.setLocalGdb(localGdb.getText());
      }
    });
    GridDataFactory.fillDefaults().grab(true, false).span(2, 1).hint(100, SWT.DEFAULT).applyTo(localGdb);
  }

  @Override
  protected void showContent() {
    if (!localGdb.getText().equals(form.localGdb())) {
      localGdb.setText(form.localGdb());
    }
    localGdb.setEnabled(form.shown() != null && Debugger.of(form.shown().debugMode) == Debugger.CDT);
    super.showContent();
  }
}
