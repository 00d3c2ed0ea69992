package slipway.eclipse.launch;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.eclipse.core.runtime.OperationCanceledException;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.jface.dialogs.IDialogConstants;
import org.eclipse.jface.dialogs.MessageDialog;
import slipway.eclipse.Protocol;
import slipway.eclipse.ServiceException;
import slipway.eclipse.Ui;

/** Asks for the way past a conflict. */
final class Question {
  private Question() {}

  static boolean isConflict(ServiceException failure) {
    return failure.data() != null && Protocol.ErrorKind.CONFLICT.equals(failure.data().kind);
  }

  /** Waits for the index of the answer, off the UI thread. Cancel is the default, since an answer may replace work. */
  static int ask(String title, ServiceException conflict, List<String> answers) {
    Protocol.ErrorData data = conflict.data();
    String message = LegacyActionTools.escapeMnemonics(data.advice == null ? conflict.getMessage() : data.advice.cause);
    String[] buttons = Stream.concat(answers.stream(), Stream.of(IDialogConstants.CANCEL_LABEL)).toArray(String[]::new);
    int cancel = answers.size();
    int answer = CompletableFuture.supplyAsync(
        () -> new MessageDialog(Ui.shell(), title, null, message, MessageDialog.WARNING, cancel, buttons).open(),
        Ui::later).join();
    if (answer < 0 || answer == cancel) {
      throw new OperationCanceledException();
    }
    return answer;
  }
}
