package slipway.eclipse.launch;

import org.eclipse.jface.resource.JFaceResources;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.StyleRange;
import org.eclipse.swt.custom.StyledText;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import slipway.eclipse.Protocol;

/** The batch script that the launch would be submitted with. What does not come from the launch is grey. */
final class ScriptTab extends Tab {
  private StyledText script;

  ScriptTab(Form form) {
    super(form, "Script");
  }

  @Override
  protected Control createContent(Composite parent) {
    script = new StyledText(parent, SWT.READ_ONLY | SWT.BORDER | SWT.H_SCROLL | SWT.V_SCROLL);
    script.setFont(JFaceResources.getTextFont());
    script.setMargins(4, 4, 4, 4);
    return script;
  }

  @Override
  protected void showContent() {
    var preview = form.shown() == null ? null : form.shown().preview;
    String text = preview == null ? "The script is shown once the launch has no mistakes." : preview.script;
    if (text.equals(script.getText())) {
      return;
    }
    script.setText(text);
    int own = preview == null ? 0 : preview.outline.length();
    var grey = script.getDisplay().getSystemColor(SWT.COLOR_DARK_GRAY);
    script.setStyleRange(new StyleRange(own, text.length() - own, grey, null));
  }

  /** The problems that no field has are reported here. */
  @Override
  protected boolean has(Protocol.FormProblem problem) {
    return problem.field == null;
  }
}
