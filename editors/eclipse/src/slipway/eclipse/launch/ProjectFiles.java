package slipway.eclipse.launch;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.eclipse.core.resources.IProject;
import org.eclipse.core.resources.IResource;
import org.eclipse.core.resources.IResourceChangeEvent;
import org.eclipse.core.resources.IResourceDelta;
import org.eclipse.core.resources.ResourcesPlugin;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.core.runtime.ListenerList;
import org.eclipse.core.runtime.Path;
import org.eclipse.core.runtime.Status;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.ILaunchConfigurationListener;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.ui.PlatformUI;
import slipway.eclipse.Protocol;
import slipway.eclipse.Question;
import slipway.eclipse.Service;
import slipway.eclipse.ServiceException;
import slipway.eclipse.Ui;

/**
 * Keeps one configuration for each launch in the open projects' slipway.toml. What the user does to a configuration is
 * done to the file, and the other way round. One thread does both in turn, so that neither is taken for the other.
 */
public final class ProjectFiles implements ILaunchConfigurationListener {
  static final ProjectFiles INSTANCE = new ProjectFiles();

  /** Hears, on the UI thread, that a configuration has changed behind the dialog, as when its changes are written. */
  interface Listener {
    void stored(ILaunchConfiguration configuration, SavedLaunch saved, String oldChanges, String newChanges);
  }

  private interface Step {
    void run() throws CoreException;
  }

  final ListenerList<Listener> listeners = new ListenerList<>();

  /** The thread of the steps. Its own changes to configurations are no news. */
  private volatile Thread stepping;
  private final Executor thread = Executors.newSingleThreadExecutor(steps -> {
    stepping = new Thread(steps, "Slipway's launches");
    stepping.setDaemon(true);
    return stepping;
  });
  /** What each configuration stands for. Once it is deleted, its attributes cannot be read. */
  private final Map<ILaunchConfiguration, SavedLaunch> known = new ConcurrentHashMap<>();
  /** The latest writing of each configuration, which a launch waits for. */
  private final Map<ILaunchConfiguration, CompletableFuture<Void>> writing = new ConcurrentHashMap<>();

  private ProjectFiles() {}

  /** Begins to follow the workspace. The service is started only for a project that has a slipway.toml. */
  public static void start() {
    INSTANCE.inTurn(INSTANCE::listen);
  }

  private void listen() throws CoreException {
    SavedLaunch.manager().addLaunchConfigurationListener(this);
    for (ILaunchConfiguration configuration : SavedLaunch.manager().getLaunchConfigurations(SavedLaunch.type())) {
      known.put(configuration, SavedLaunch.of(configuration));
    }
    ResourcesPlugin.getWorkspace().addResourceChangeListener(this::resourcesChanged, IResourceChangeEvent.POST_CHANGE);
    for (IProject project : ResourcesPlugin.getWorkspace().getRoot().getProjects()) {
      read(project);
    }
    // Eclipse does not notice what other programs write, and the user may be back from one.
    Ui.later(() -> PlatformUI.getWorkbench().getDisplay().addFilter(SWT.Activate, event -> {
      if (event.widget instanceof Shell) {
        inTurn(ProjectFiles::refreshFiles);
      }
    }));
  }

  private static void refreshFiles() throws CoreException {
    for (IProject project : ResourcesPlugin.getWorkspace().getRoot().getProjects()) {
      IResource file = project.getFile(SavedLaunch.FILE);
      if (project.isOpen() && !file.isSynchronized(IResource.DEPTH_ZERO)) {
        file.refreshLocal(IResource.DEPTH_ZERO, null);
      }
    }
  }

  private void resourcesChanged(IResourceChangeEvent event) {
    for (IResourceDelta project : event.getDelta().getAffectedChildren()) {
      IResourceDelta file = project.findMember(new Path(SavedLaunch.FILE));
      if (file != null && file.getFlags() != IResourceDelta.MARKERS) {
        read(project.getResource().getProject());
      }
    }
  }

  /** Adds and deletes configurations to match a project's file. They stay as they are if the file has a mistake. */
  CompletableFuture<Void> read(IProject project) {
    return inTurn(() -> {
      Set<String> names = namesIn(project);
      Set<String> missing = new HashSet<>(names);
      for (ILaunchConfiguration configuration : SavedLaunch.configurationsOf(project.getName())) {
        SavedLaunch saved = SavedLaunch.of(configuration);
        missing.remove(saved.name());
        if (!saved.isNew() && !names.contains(saved.name()) && !configuration.hasAttribute(SavedLaunch.CHANGES)) {
          known.remove(configuration);
          configuration.delete();
        }
      }
      for (String name : missing) {
        SavedLaunch saved = new SavedLaunch(project.getName(), name);
        known.put(saved.newConfiguration().doSave(), saved);
      }
    });
  }

  private static Set<String> namesIn(IProject project) throws CoreException {
    if (!project.getFile(SavedLaunch.FILE).exists()) {
      return Set.of();
    }
    String directory = new SavedLaunch(project.getName(), "").directory();
    return Service.get().await(Protocol.LAUNCH_LIST, p -> p.directory = directory, null).launches.keySet();
  }

  @Override
  public void launchConfigurationAdded(ILaunchConfiguration configuration) {
    ILaunchConfiguration earlier = SavedLaunch.manager().getMovedFrom(configuration);
    if (!isUsersAct(configuration)) {
      return;
    }
    if (earlier != null) {
      known.remove(earlier);
    }
    boolean isRenamed = earlier != null && !earlier.getName().equals(configuration.getName());
    writeSoon(configuration, () -> {
      SavedLaunch saved = SavedLaunch.of(configuration);
      boolean isCopy = earlier == null && !saved.isNew() && known.containsValue(saved);
      known.put(configuration, saved);
      if (isCopy) {
        separate(configuration, saved);
      } else {
        write(configuration, isRenamed);
      }
    });
  }

  @Override
  public void launchConfigurationChanged(ILaunchConfiguration configuration) {
    if (isUsersAct(configuration)) {
      writeSoon(configuration, () -> write(configuration, false));
    }
  }

  @Override
  public void launchConfigurationRemoved(ILaunchConfiguration configuration) {
    if (Thread.currentThread() == stepping || SavedLaunch.manager().getMovedTo(configuration) != null) {
      return;
    }
    report(inTurn(() -> {
      writing.remove(configuration);
      SavedLaunch saved = known.remove(configuration);
      if (saved == null || saved.isNew() || known.containsValue(saved)) {
        return;
      }
      String directory = saved.directory();
      Service.get().await(Protocol.LAUNCH_REMOVE, p -> {
        p.directory = directory;
        p.name = saved.name();
      }, null);
      refreshFiles();
    }));
  }

  private boolean isUsersAct(ILaunchConfiguration configuration) {
    if (Thread.currentThread() == stepping || configuration.isWorkingCopy() || configuration.isPrototype()) {
      return false;
    }
    try {
      return configuration.getType().equals(SavedLaunch.type());
    } catch (CoreException unknownType) {
      return false;
    }
  }

  private void writeSoon(ILaunchConfiguration configuration, Step step) {
    writing.put(configuration, report(inTurn(step)));
  }

  /** Completes once the file has all that was applied to a configuration. The user is told why it has not. */
  CompletableFuture<Void> awaitWritten(ILaunchConfiguration configuration) {
    // Run in the dialog has just begun a writing. One that has failed before gets another try.
    CompletableFuture<Void> latest = writing.get(configuration);
    return latest != null && !latest.isDone() ? latest : report(inTurn(() -> write(configuration, false)));
  }

  private void write(ILaunchConfiguration configuration, boolean isRenamed) throws CoreException {
    SavedLaunch saved = SavedLaunch.of(configuration);
    String changes = configuration.getAttribute(SavedLaunch.CHANGES, (String) null);
    String name = isRenamed || saved.isNew() ? configuration.getName() : saved.name();
    if (changes != null) {
      save(draftOf(saved, changes), saved.directory(), name);
    } else if (isRenamed && !saved.isNew()) {
      String directory = saved.directory();
      Service.get().await(Protocol.LAUNCH_RENAME, p -> {
        p.directory = directory;
        p.name = saved.name();
        p.newName = name;
      }, null);
    } else {
      return;
    }
    store(configuration, new SavedLaunch(saved.project(), name), changes, null);
    refreshFiles();
  }

  /** Makes a duplicate a new launch with the values of its original. Saving that configuration writes it. */
  private void separate(ILaunchConfiguration duplicate, SavedLaunch original) throws CoreException {
    String changes = duplicate.getAttribute(SavedLaunch.CHANGES, (String) null);
    store(duplicate, new SavedLaunch(original.project(), ""), changes, Form.changesFor(draftOf(original, changes)));
  }

  private static Protocol.LaunchDraft draftOf(SavedLaunch saved, String changes) throws CoreException {
    Protocol.LaunchFormParams state = Form.stateOf(saved, changes);
    return Service.get().await(Protocol.LAUNCH_FORM, Form.request(state, saved.directory(), null), null).draft;
  }

  private static void save(Protocol.LaunchDraft draft, String directory, String name) throws CoreException {
    Consumer<Protocol.LaunchSaveParams> params = p -> {
      p.directory = directory;
      p.name = name;
      p.launch = draft.launch;
      p.base = draft.base;
    };
    try {
      Service.get().await(Protocol.LAUNCH_SAVE, params, null);
    } catch (ServiceException failure) {
      if (!Question.isConflict(failure)) {
        throw new CoreException(Status.error(name + " is not saved in " + SavedLaunch.FILE
            + ". The launch dialog keeps your changes.\n\n" + failure.getMessage()));
      }
      Question.ask("Save " + name, failure.getMessage(), List.of("Replace"));
      Service.get().await(Protocol.LAUNCH_SAVE, params.andThen(p -> p.overwrite = true), null);
    }
  }

  private void store(ILaunchConfiguration configuration, SavedLaunch saved, String oldChanges, String newChanges) {
    known.put(configuration, saved);
    // The dialog saves configurations on the UI thread, and may have saved newer changes.
    CompletableFuture.runAsync(() -> unchecked(() -> {
      var copy = configuration.getWorkingCopy();
      saved.storeIn(copy);
      if (Objects.equals(copy.getAttribute(SavedLaunch.CHANGES, (String) null), oldChanges)) {
        copy.setAttribute(SavedLaunch.CHANGES, newChanges);
      }
      copy.doSave();
      listeners.forEach(listener -> listener.stored(configuration, saved, oldChanges, newChanges));
    }), Ui::later).join();
  }

  private CompletableFuture<Void> inTurn(Step step) {
    return CompletableFuture.runAsync(() -> unchecked(step), thread);
  }

  private static void unchecked(Step step) {
    try {
      step.run();
    } catch (CoreException failure) {
      throw new CompletionException(failure);
    }
  }

  private static CompletableFuture<Void> report(CompletableFuture<Void> step) {
    return step.whenComplete((done, failure) -> {
      if (failure != null) {
        Ui.showError(failure);
      }
    });
  }
}
