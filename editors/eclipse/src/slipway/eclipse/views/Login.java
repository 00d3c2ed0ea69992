package slipway.eclipse.views;

import java.util.concurrent.CompletableFuture;
import org.eclipse.jface.dialogs.Dialog;
import org.eclipse.jface.dialogs.IDialogConstants;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Text;
import slipway.eclipse.Protocol.AuthPrompt;
import slipway.eclipse.Protocol.PromptKind;
import slipway.eclipse.Ui;

/** Asks one question of a login. The answer goes to the service and nowhere else. */
final class Login extends Dialog {
  private static final int WIDTH = 70;

  /** Completes once all earlier questions have gone. */
  private static CompletableFuture<?> earlier = CompletableFuture.completedFuture(null);

  private final AuthPrompt question;
  private final CompletableFuture<String> answer;
  private Text field;

  private Login(AuthPrompt question, CompletableFuture<String> answer) {
    super(Ui.shell());
    this.question = question;
    this.answer = answer;
    setBlockOnOpen(false);
  }

  /** Asks in turn, so that one cluster's dialog never takes the keys that are meant for another's. */
  static CompletableFuture<String> ask(AuthPrompt question) {
    CompletableFuture<String> answer = new CompletableFuture<>();
    earlier = earlier.thenComposeAsync(nothing -> {
      if (!answer.isDone()) {
        new Login(question, answer).open();
      }
      return answer;
    }, Ui::later).handle((text, withdrawn) -> null);
    return answer;
  }

  private boolean isAboutHostKey() {
    return question.kind.equals(PromptKind.HOST_KEY);
  }

  @Override
  protected Control createDialogArea(Composite parent) {
    getShell().setText("Log in to " + question.manager);
    getShell().addDisposeListener(event -> answer.complete(null));
    answer.whenCompleteAsync((text, withdrawn) -> close(), Ui::later);
    Composite area = (Composite) super.createDialogArea(parent);
    Label message = new Label(area, SWT.WRAP);
    message.setText(Widgets.literal(question.message.strip()));
    GridDataFactory.fillDefaults().hint(convertWidthInCharsToPixels(WIDTH), SWT.DEFAULT).applyTo(message);
    if (!isAboutHostKey()) {
      field = new Text(area, question.echo ? SWT.BORDER : SWT.BORDER | SWT.PASSWORD);
      GridDataFactory.fillDefaults().grab(true, false).applyTo(field);
    }
    return area;
  }

  @Override
  protected void createButtonsForButtonBar(Composite parent) {
    // A stray Enter must not trust a host.
    createButton(parent, OK, isAboutHostKey() ? "Trust" : "Log In", !isAboutHostKey());
    Control cancel = createButton(parent, CANCEL, IDialogConstants.CANCEL_LABEL, isAboutHostKey());
    (isAboutHostKey() ? cancel : field).setFocus();
  }

  @Override
  protected void okPressed() {
    answer.complete(isAboutHostKey() ? "yes" : field.getText());
    super.okPressed();
  }
}
