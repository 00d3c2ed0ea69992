package slipway.eclipse;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.eclipse.core.runtime.OperationCanceledException;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.jface.dialogs.IDialogConstants;
import org.eclipse.jface.dialogs.MessageDialog;

/** Asks for the way past a conflict. */
public final class Question {
  private Question() {}

  public static boolean isConflict(ServiceException failure) {
    return failure.data() != null && Protocol.ErrorKind.CONFLICT.equals(failure.data().kind);
  }

  /** Waits for the index of the answer, off the UI thread. Cancel is the default, since an answer may replace work. */
  public static int ask(String title, String conflict, List<String> answers) {
    String message = LegacyActionTools.escapeMnemonics(conflict);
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
