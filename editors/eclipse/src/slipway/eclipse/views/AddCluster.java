package slipway.eclipse.views;

import com.google.gson.JsonPrimitive;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jface.dialogs.Dialog;
import org.eclipse.jface.dialogs.IDialogConstants;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.layout.GridLayout;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Text;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.ServiceException;
import slipway.eclipse.Ui;

/** The dialog that adds a cluster. It stays open, with what was typed, until the service has taken that. */
final class AddCluster extends Dialog {
  private static final int WIDTH = 50;

  /** The names of the schedulers on offer. The first is null, which has the service ask the host. */
  private final List<String> definitions = new ArrayList<>();
  private Composite form;
  private Combo host;
  private Text name;
  private Combo scheduler;
  private Text sshConfig;
  private Text directory;
  private Text setup;
  private Label status;
  private CompletableFuture<Protocol.Manager> adding;

  AddCluster() {
    super(Ui.shell());
    setBlockOnOpen(false);
  }

  @Override
  protected Control createDialogArea(Composite parent) {
    getShell().setText("Add Cluster");
    form = (Composite) super.createDialogArea(parent);
    ((GridLayout) form.getLayout()).numColumns = 2;
    name = field("&Name:", "what launches call it");
    host = combo("&Login node:", SWT.NONE);
    new Label(form, SWT.NONE);
    new Label(form, SWT.NONE).setText("An SSH alias or user@host. Leave it empty on a login node.");
    scheduler = combo("&Scheduler:", SWT.READ_ONLY);
    sshConfig = field("SSH &configuration:", "~/.ssh/config");
    directory = field("&Folder for jobs:", "optional; compute nodes must be able to write there");
    setup = field("Set&up:", "optional, such as module load slurm");
    status = Widgets.note(form);
    GridDataFactory.fillDefaults().span(2, 1).hint(convertWidthInCharsToPixels(WIDTH), SWT.DEFAULT).exclude(true)
        .applyTo(status);

    host.addListener(SWT.Selection, event -> {
      if (name.getText().isBlank()) {
        name.setText(host.getText());
      }
    });
    sshConfig.addListener(SWT.FocusOut, event -> offerHosts());
    offerHosts();
    offerSchedulers();
    return form;
  }

  private Text field(String label, String hint) {
    new Label(form, SWT.NONE).setText(label);
    Text text = new Text(form, SWT.BORDER);
    text.setMessage(hint);
    GridDataFactory.fillDefaults().grab(true, false).hint(convertWidthInCharsToPixels(WIDTH), SWT.DEFAULT)
        .applyTo(text);
    return text;
  }

  private Combo combo(String label, int style) {
    new Label(form, SWT.NONE).setText(label);
    Combo combo = new Combo(form, style);
    GridDataFactory.fillDefaults().applyTo(combo);
    return combo;
  }

  private void offerHosts() {
    Service.get().call(Protocol.HOST_LIST, p -> p.sshConfig = given(sshConfig.getText())).thenAccept(list -> {
      if (!form.isDisposed()) {
        String typed = host.getText();
        host.setItems(list.hosts.stream().map(alias -> alias.name).toArray(String[]::new));
        host.setText(typed);
      }
    });
  }

  private void offerSchedulers() {
    definitions.add(null);
    scheduler.add("Ask the host");
    scheduler.select(0);
    Service.get().call(Protocol.DEFINITION_LIST, p -> p.kind = Protocol.DefinitionKind.SCHEDULER).thenAccept(list -> {
      for (var definition : form.isDisposed() ? List.<Protocol.DefinitionEntry>of() : list.definitions) {
        definitions.add(definition.name);
        scheduler.add(Objects.requireNonNullElse(definition.title, definition.name));
      }
    });
  }

  @Override
  protected void createButtonsForButtonBar(Composite parent) {
    createButton(parent, OK, "Add", true);
    createButton(parent, CANCEL, IDialogConstants.CANCEL_LABEL, false);
  }

  @Override
  protected void okPressed() {
    say("Adding the cluster…", true);
    adding = Service.get().call(Protocol.MANAGER_ADD, p -> {
      p.name = given(name.getText());
      p.host = given(host.getText());
      p.definition = definitions.get(scheduler.getSelectionIndex());
      p.sshConfig = given(sshConfig.getText());
      p.directory = given(directory.getText());
      p.setup = setup.getText().isBlank() ? null : new JsonPrimitive(setup.getText());
    });
    adding.whenComplete((manager, failure) -> {
      if (failure == null) {
        close();
        SystemView.open(manager.name);
      } else if (failure instanceof ServiceException refusal) {
        say(refusal.getMessage(), false);
      }
    });
  }

  private void say(String text, boolean busy) {
    getButton(OK).setEnabled(!busy);
    status.setForeground(busy ? null : Colors.RED);
    Widgets.say(status, text);
    getShell().pack(true);
  }

  @Override
  public boolean close() {
    if (adding != null) {
      adding.cancel(true);
    }
    return super.close();
  }

  private static String given(String text) {
    return text.isBlank() ? null : text.strip();
  }
}
