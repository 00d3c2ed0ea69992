package slipway.eclipse.views;

import java.util.List;
import java.util.Objects;
import org.eclipse.jface.action.Action;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Label;
import org.eclipse.ui.part.ViewPart;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Manager;
import slipway.eclipse.Service;
import slipway.eclipse.ServiceException;
import slipway.eclipse.Ui;

/** The view of the clusters and their logins. */
public final class ClustersView extends ViewPart {
  public static final String ID = "slipway.eclipse.clusters";

  /** The manager that always exists. */
  static final String LOCAL = "local";

  /** How often the list is read again, since nothing tells of the logins that other processes open and end. */
  private static final int LOGINS_MILLISECONDS = 20_000;

  private final Action add = Widgets.action("Add Cluster…", "add", () -> new AddCluster().open());
  private final Action logIn = Widgets.action("Log In", "login", () -> Clusters.connect(selected().name));
  private final Action logOut = Widgets.action("Log Out", "logout", () -> logOut(selected().name));
  private final Action system = Widgets.action("Show System", "system", () -> SystemView.open(selected().name));
  private final Action remove = Widgets.action("Remove…", "remove", () -> remove(selected().name));
  private Rows<Manager> rows;
  private Label note;

  @Override
  public void createPartControl(Composite parent) {
    GridLayoutFactory.fillDefaults().applyTo(parent);
    rows = new Rows<>(parent, SWT.SINGLE, manager -> manager.name);
    rows.text("Cluster", 11, manager -> manager.name);
    rows.text("State", 8, manager -> Words.join(": ", manager.state, manager.error));
    rows.text("Login", 14, ClustersView::loginOf);
    rows.text("Scheduler", 10, manager -> manager.definition);
    rows.text("Host", 20, manager -> Objects.requireNonNullElse(manager.host, "this machine"));
    rows.dots(manager -> Clusters.isRunning(manager) ? Colors.GREEN : Colors.ofState(manager.state));
    rows.on(SWT.DefaultSelection, manager -> SystemView.open(manager.name));
    rows.onSelection(selection -> describe());
    note = Widgets.note(parent);
    List.of(add, logIn, logOut).forEach(getViewSite().getActionBars().getToolBarManager()::add);
    List.of(system, logIn, logOut, remove, add).forEach(rows.menu()::add);
    Clusters.ALL.onChange(() -> rows.show(Clusters.ALL.list())).closeWith(parent);
    rows.show(Clusters.ALL.list());
    Clusters.ALL.load();
    readLogins();
  }

  @Override
  public void setFocus() {
    rows.table.setFocus();
  }

  private void readLogins() {
    if (rows.table.isDisposed()) {
      return;
    }
    if (rows.table.isVisible()) {
      Clusters.ALL.load();
    }
    rows.table.getDisplay().timerExec(LOGINS_MILLISECONDS, this::readLogins);
  }

  private Manager selected() {
    return rows.selection().stream().findFirst().orElse(null);
  }

  private void describe() {
    Manager manager = selected();
    system.setEnabled(manager != null);
    logIn.setEnabled(manager != null && !Clusters.isRunning(manager));
    logOut.setEnabled(manager != null && manager.host != null
        && (manager.login != null || !manager.state.equals(Protocol.ManagerState.STOPPED)));
    remove.setEnabled(manager != null && !manager.name.equals(LOCAL));
    Widgets.say(note, Clusters.ALL.list().size() == 1 ? "Add a cluster with the + above." : Clusters.ALL.problem());
  }

  private static String loginOf(Manager manager) {
    if (manager.login == null) {
      return manager.host == null ? null : "logged out";
    }
    return manager.login.until == null ? "logged in" : "until " + Words.time(manager.login.until);
  }

  private static void logOut(String name) {
    // What the row says of the login may be some seconds old.
    Service.get().run("Logging out of " + name, Protocol.MANAGER_LIST, p -> p.name = name).thenAccept(list -> {
      Manager manager = list.managers.get(0);
      long others = (manager.login == null ? 0 : manager.login.processes) - (Clusters.isRunning(manager) ? 1 : 0);
      String detail = "Other windows and commands use this login too (" + others + "). "
          + "All are disconnected, and their interactive jobs end. Other jobs go on.";
      if (others <= 0 || Widgets.confirm("Log out of " + manager.name + "?", detail, "Log Out")) {
        Service.get().run("Logging out of " + manager.name, Protocol.MANAGER_LOGOUT, p -> p.name = manager.name)
            .thenRun(Clusters.ALL::load);
      }
    });
  }

  private static void remove(String name) {
    String detail = "Its finished jobs stay in the list, and nothing on the cluster is deleted.";
    if (!Widgets.confirm("Remove " + name + "?", detail, "Remove")) {
      return;
    }
    Service.get().call(Protocol.MANAGER_REMOVE, p -> p.name = name).whenComplete((manager, failure) -> {
      if (failure instanceof ServiceException refusal && refusal.data() != null && refusal.data().advice != null
          && refusal.data().advice.step.equals(Protocol.AdviceStep.REMOVE_LIVE)) {
        removeWithLiveJobs(name, refusal);
      } else if (failure != null) {
        Ui.showError(failure);
      }
    });
  }

  private static void removeWithLiveJobs(String name, ServiceException refusal) {
    String detail = "It was kept, since " + refusal.getMessage()
        + ". If you remove it anyway, they go on and keep their folders, but Slipway forgets them.";
    if (Widgets.confirm("Remove " + name + " and forget its live jobs?", detail, "Remove Anyway")) {
      Service.get().run("Removing " + name, Protocol.MANAGER_REMOVE, p -> {
        p.name = name;
        p.force = true;
      });
    }
  }
}
