package slipway.eclipse.views;

import java.util.List;
import java.util.Optional;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Manager;
import slipway.eclipse.Service;
import slipway.eclipse.Subscription;
import slipway.eclipse.Ui;

/** The managers, as the service last listed them. Only the UI thread uses this. */
final class Clusters {
  static final Clusters ALL = new Clusters();

  private final Signal<Clusters> changed = new Signal<>();
  private List<Manager> managers = List.of();
  private String problem = "";
  private int loads;

  private Clusters() {}

  void start() {
    // Only the list has the logins that other processes use.
    Service.get().on(Protocol.MANAGER_CHANGED, manager -> load());
    Service.get().on(Protocol.MANAGER_REMOVED, manager -> load());
    Service.get().onLoss(reason -> {
      // A list that is under way would pass for later news.
      loads++;
      problem = reason;
      for (Manager manager : managers) {
        manager.state = Protocol.ManagerState.ERROR;
        manager.error = reason;
      }
      changed.send(this);
    });
    Service.get().onRestart(this::load);
  }

  void load() {
    int load = ++loads;
    Service.get().call(Protocol.MANAGER_LIST).whenComplete((list, failure) -> {
      if (load == loads) {
        managers = failure == null ? list.managers : List.of();
        problem = failure == null ? "" : Ui.cause(failure).getMessage();
        changed.send(this);
      }
    });
  }

  Subscription onChange(Runnable listener) {
    return changed.listen(clusters -> listener.run());
  }

  List<Manager> list() {
    return managers;
  }

  /** Returns why the list could not be had, or an empty text. */
  String problem() {
    return problem;
  }

  Optional<Manager> find(String name) {
    return managers.stream().filter(manager -> manager.name.equals(name)).findAny();
  }

  /** Says whether a manager can be asked without a new login. */
  boolean isAtHand(String name) {
    return find(name).filter(manager -> manager.host == null || isRunning(manager)).isPresent();
  }

  static boolean isRunning(Manager manager) {
    return manager.state.equals(Protocol.ManagerState.RUNNING);
  }

  static void connect(String name) {
    Service.get().run("Connecting to " + name, Protocol.MANAGER_START, p -> p.name = name);
  }
}
