package slipway.eclipse;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.core.runtime.OperationCanceledException;
import org.eclipse.core.runtime.Status;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.jface.dialogs.MessageDialog;
import org.eclipse.swt.SWT;
import org.eclipse.swt.SWTException;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.ui.PlatformUI;

/** The way to the UI thread, and the plug-in's messages. Only {@link #shell} must be called on that thread. */
public final class Ui {
  /** The messages whose dialogs are open. Only the UI thread uses it. */
  private static final Set<String> SHOWN = new HashSet<>();

  private Ui() {}

  /** Runs a task on the UI thread, after those that were given before. Once Eclipse closes, it is dropped. */
  public static void later(Runnable task) {
    if (!PlatformUI.isWorkbenchRunning()) {
      return;
    }
    try {
      PlatformUI.getWorkbench().getDisplay().asyncExec(task);
    } catch (SWTException failure) {
      if (failure.code != SWT.ERROR_DEVICE_DISPOSED) {
        throw failure;
      }
    }
  }

  /** Returns the parent for a dialog: the modal dialog that is open, or else the workbench's window. */
  public static Shell shell() {
    return PlatformUI.getWorkbench().getModalDialogShellProvider().getShell();
  }

  /** Returns the failure that a future has wrapped. */
  public static Throwable cause(Throwable failure) {
    return failure instanceof CompletionException ? failure.getCause() : failure;
  }

  /** Shows a failure's message. A cancellation is no news, and a fault of the plug-in is logged too. */
  public static void showError(Throwable failure) {
    Throwable cause = cause(failure);
    if (cause instanceof CancellationException || cause instanceof OperationCanceledException) {
      return;
    }
    if (cause instanceof CoreException) {
      show(MessageDialog.ERROR, cause.getMessage());
      return;
    }
    Activator.get().getLog().log(Status.error("A fault in Slipway's plug-in", cause));
    show(MessageDialog.ERROR, cause + "\n\nThis is a fault in Slipway. Please report it, with Eclipse's log.");
  }

  /** Shows the warnings of a reply, if it has any. */
  public static void showWarnings(List<String> warnings) {
    if (warnings != null && !warnings.isEmpty()) {
      show(MessageDialog.WARNING, String.join("\n\n", warnings));
    }
  }

  /** One fault can fail many requests at once, so a message that is on the screen is not shown again. */
  private static void show(int kind, String message) {
    later(() -> {
      if (SHOWN.add(message)) {
        // A label takes a single & for the mark of a mnemonic.
        MessageDialog.open(kind, shell(), "Slipway", LegacyActionTools.escapeMnemonics(message), SWT.NONE);
        SHOWN.remove(message);
      }
    });
  }
}
