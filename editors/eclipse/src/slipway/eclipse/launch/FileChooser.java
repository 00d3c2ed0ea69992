package slipway.eclipse.launch;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.jface.dialogs.Dialog;
import org.eclipse.jface.dialogs.IDialogConstants;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.swt.widgets.Table;
import org.eclipse.swt.widgets.TableItem;
import org.eclipse.swt.widgets.Text;
import org.eclipse.ui.ISharedImages;
import org.eclipse.ui.PlatformUI;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.Ui;

/** Chooses a file or a folder on a manager's host. */
final class FileChooser extends Dialog {
  private final Protocol.FormBrowse browse;
  private final boolean wantsFolder;
  private Text path;
  private Button up;
  private Table entries;
  private Label status;
  private Button more;

  private CompletableFuture<Protocol.FolderPage> request = new CompletableFuture<>();
  /** The latest page of the folder that is shown. */
  private Protocol.FolderPage listing;
  private String start;
  private String chosen;

  FileChooser(Shell parent, Protocol.FormBrowse browse) {
    super(parent);
    this.browse = browse;
    wantsFolder = browse.kind.equals(Protocol.BrowseKind.FOLDER);
  }

  /** Passes on the choice, and the absolute path of the folder to start from, if that exists. */
  void choose(BiConsumer<String, String> onChosen) {
    if (open() == OK) {
      onChosen.accept(chosen, start);
    }
  }

  @Override
  protected void configureShell(Shell shell) {
    super.configureShell(shell);
    shell.setText((wantsFolder ? "Folder on " : "File on ") + browse.manager);
    shell.addDisposeListener(event -> request.cancel(true));
  }

  @Override
  protected boolean isResizable() {
    return true;
  }

  @Override
  protected Control createDialogArea(Composite parent) {
    Composite area = (Composite) super.createDialogArea(parent);
    GridLayoutFactory.swtDefaults().numColumns(2).margins(10, 10).applyTo(area);
    path = new Text(area, SWT.BORDER);
    GridDataFactory.fillDefaults().grab(true, false).hint(100, SWT.DEFAULT).applyTo(path);
    path.addListener(SWT.Traverse, event -> {
      if (event.detail == SWT.TRAVERSE_RETURN) {
        event.doit = false;
        event.detail = SWT.TRAVERSE_NONE;
        list(path.getText(), null);
      }
    });
    up = createPushButton(area, "&Up", () -> list(listing.parent, null));
    entries = new Table(area, SWT.BORDER | SWT.SINGLE | SWT.FULL_SELECTION);
    GridDataFactory.fillDefaults().grab(true, true).span(2, 1).hint(460, 300).applyTo(entries);
    entries.addListener(SWT.Selection, event -> updateChoice());
    entries.addListener(SWT.DefaultSelection, event -> activate((Protocol.FolderEntry) event.item.getData()));
    status = new Label(area, SWT.WRAP);
    GridDataFactory.fillDefaults().align(SWT.FILL, SWT.CENTER).hint(100, SWT.DEFAULT).applyTo(status);
    more = createPushButton(area, "&More", () -> list(listing.path, listing.next));
    return area;
  }

  private Button createPushButton(Composite parent, String label, Runnable action) {
    Button button = new Button(parent, SWT.PUSH);
    button.setText(label);
    button.setEnabled(false);
    button.addListener(SWT.Selection, event -> action.run());
    setButtonLayoutData(button);
    return button;
  }

  @Override
  public void create() {
    super.create();
    updateChoice();
    list(browse.start, null);
  }

  private void activate(Protocol.FolderEntry entry) {
    updateChoice();
    if (entry.path != null && isFolder(entry)) {
      list(entry.path, null);
    } else if (chosen != null) {
      okPressed();
    }
  }

  private void list(String folder, String cursor) {
    request.cancel(true);
    say("Listing...");
    request = Service.get().call(Protocol.HOST_FILES, p -> {
      p.manager = browse.manager;
      p.path = folder;
      p.cursor = cursor;
    });
    CompletableFuture<Protocol.FolderPage> own = request;
    own.whenComplete((reply, failure) -> {
      if (own.isCancelled()) {
        return;
      }
      if (failure == null) {
        if (listing == null && Objects.equals(folder, browse.start)) {
          start = reply.path;
        }
        show(reply, cursor != null);
        return;
      }
      // A project's folder does not exist before its first sync. The home folder is a place to start from then.
      if (listing == null && folder != null) {
        list(null, null);
        return;
      }
      say(Ui.cause(failure).getMessage());
    });
  }

  private void show(Protocol.FolderPage page, boolean continues) {
    listing = page;
    if (!continues) {
      entries.removeAll();
    }
    ISharedImages images = PlatformUI.getWorkbench().getSharedImages();
    for (Protocol.FolderEntry entry : page.entries) {
      TableItem item = new TableItem(entries, SWT.NONE);
      item.setData(entry);
      item.setText(entry.name);
      item.setImage(images.getImage(isFolder(entry) ? ISharedImages.IMG_OBJ_FOLDER : ISharedImages.IMG_OBJ_FILE));
      if (entry.path == null || wantsFolder && !isFolder(entry)) {
        item.setForeground(entries.getDisplay().getSystemColor(SWT.COLOR_DARK_GRAY));
      }
    }
    path.setText(page.path);
    up.setEnabled(page.parent != null);
    more.setEnabled(page.next != null);
    more.setVisible(page.next != null);
    say(page.next == null ? "" : "These are the first " + entries.getItemCount() + ".");
    updateChoice();
  }

  private void say(String text) {
    status.setText(LegacyActionTools.escapeMnemonics(text));
    status.getParent().layout();
  }

  /** Without a selection, the folder that is shown is the choice of a folder. */
  private void updateChoice() {
    chosen = wantsFolder && listing != null ? listing.path : null;
    for (TableItem item : entries.getSelection()) {
      Protocol.FolderEntry entry = (Protocol.FolderEntry) item.getData();
      chosen = isFolder(entry) == wantsFolder ? entry.path : null;
    }
    getButton(IDialogConstants.OK_ID).setEnabled(chosen != null);
  }

  private static boolean isFolder(Protocol.FolderEntry entry) {
    return entry.kind.equals(Protocol.FileKind.FOLDER);
  }
}
