package slipway.eclipse.launch;

import com.google.gson.Gson;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.ILaunchConfigurationWorkingCopy;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.Ui;

/**
 * What the tabs of the dialog share: the service's latest form of a launch, and the edits that it has yet to answer.
 * It belongs to the UI thread.
 */
final class Form implements ProjectFiles.Listener {
  private static final Gson JSON = new Gson();

  private final String mode;
  private final Runnable onChange;

  private ILaunchConfiguration configuration;
  private SavedLaunch saved;
  /** The params of the next launch/form. It is replaced when the form starts anew, which outdates a reply. */
  private Protocol.LaunchFormParams state;
  /** The state at the latest edit, as the attribute that Apply saves. It is null if the file has it all. */
  private String changes;
  private String localGdb;
  private boolean isAsking;
  private boolean isOutdated;

  private Protocol.LaunchForm shown;
  private String failure;
  /** What the host offers, such as its queues, by the key of a field. */
  private Map<String, List<String>> suggestions = new HashMap<>();
  private String suggestionsFor;
  private String suggestionsFailure;
  private boolean wantsSuggestions;

  Form(String mode, Runnable onChange) {
    this.mode = mode;
    this.onChange = onChange;
  }

  /** Returns the params of launch/form that a configuration's attributes stand for. */
  static Protocol.LaunchFormParams stateOf(SavedLaunch saved, String changes) {
    Protocol.LaunchFormParams state = JSON.fromJson(changes == null ? "{edits: []}" : changes,
        Protocol.LaunchFormParams.class);
    if (state.draft == null && !saved.isNew()) {
      state.saved = saved.name();
    }
    return state;
  }

  /** Returns the changes that make a new launch with the values of a draft. */
  static String changesFor(Protocol.LaunchDraft draft) {
    Protocol.LaunchFormParams state = new Protocol.LaunchFormParams();
    state.draft = draft;
    state.draft.base = null;
    state.edits = List.of();
    return JSON.toJson(state);
  }

  static Consumer<Protocol.LaunchFormParams> request(Protocol.LaunchFormParams state, String directory, String mode) {
    return p -> {
      p.directory = directory;
      p.mode = mode;
      p.saved = state.saved;
      p.draft = state.draft;
      p.edits = state.edits;
    };
  }

  void readFrom(ILaunchConfiguration given) throws CoreException {
    configuration = given instanceof ILaunchConfigurationWorkingCopy copy ? copy.getOriginal() : given;
    localGdb = given.getAttribute(SavedLaunch.LOCAL_GDB, "");
    wantsSuggestions = true;
    start(SavedLaunch.of(given), given.getAttribute(SavedLaunch.CHANGES, (String) null));
  }

  void writeTo(ILaunchConfigurationWorkingCopy copy) {
    saved.storeIn(copy);
    if (state.draft != null && saved.isNew()) {
      // It names the job in the script.
      state.draft.name = copy.getName();
    }
    copy.setAttribute(SavedLaunch.CHANGES, changes);
    copy.setAttribute(SavedLaunch.LOCAL_GDB, localGdb.isEmpty() ? null : localGdb);
  }

  @Override
  public void stored(ILaunchConfiguration which, SavedLaunch now, String oldChanges, String newChanges) {
    if (which.equals(configuration)) {
      start(now, Objects.equals(changes, oldChanges) ? newChanges : changes);
      // Until the dialog's working copy has this too, Eclipse would ask to save changes that the user has not made.
      onChange.run();
    }
  }

  /** Drops the changes, and shows the launch as its file has it. */
  void discard() {
    start(saved, null);
  }

  /** Moves a new launch to another project. */
  void setProject(String project) {
    start(new SavedLaunch(project, ""), null);
  }

  private void start(SavedLaunch launch, String unwritten) {
    saved = launch;
    changes = unwritten;
    state = stateOf(launch, unwritten);
    refresh();
  }

  void type(String key, String text) {
    Protocol.FormEdit edit = new Protocol.FormEdit();
    edit.key = key;
    edit.text = text;
    add(edit);
  }

  void pick(String key, String picked, String start) {
    Protocol.FormEdit edit = new Protocol.FormEdit();
    edit.key = key;
    edit.picked = picked;
    edit.start = start;
    add(edit);
  }

  private void add(Protocol.FormEdit edit) {
    state.edits.add(edit);
    changes = JSON.toJson(state);
    refresh();
    onChange.run();
  }

  /** Whether the text of a field in the form is older than what the user has typed. */
  boolean isBeingEdited(String key) {
    return state.edits.stream().anyMatch(edit -> edit.key.equals(key));
  }

  /** Asks for the form again, which takes over changes to the file too. One request is under way at a time. */
  void refresh() {
    isOutdated = isAsking;
    if (isAsking) {
      return;
    }
    String directory;
    try {
      directory = saved.directory();
    } catch (CoreException noProject) {
      failure = noProject.getMessage();
      shown = null;
      Ui.later(onChange);
      return;
    }
    isAsking = true;
    Protocol.LaunchFormParams asked = state;
    int edits = state.edits.size();
    Service.get().call(Protocol.LAUNCH_FORM, request(state, directory, mode)).whenComplete((reply, error) -> {
      isAsking = false;
      if (asked == state) {
        take(reply, error, edits);
      }
      if (isOutdated) {
        refresh();
      }
    });
  }

  private void take(Protocol.LaunchForm reply, Throwable error, int edits) {
    if (error != null) {
      failure = Ui.cause(error).getMessage();
      shown = state.draft == null ? null : shown;
      onChange.run();
      return;
    }
    failure = null;
    shown = reply;
    boolean isFirst = state.draft == null;
    state.saved = null;
    state.draft = reply.draft;
    state.edits.subList(0, edits).clear();
    if (!reply.unsaved && state.edits.isEmpty()) {
      changes = null;
    } else if (isFirst && changes != null) {
      // Only a draft has the base by which a later edit of the file is a conflict.
      changes = JSON.toJson(state);
    }
    if (wantsSuggestions && state.edits.isEmpty()) {
      wantsSuggestions = false;
      loadSuggestions();
    }
    onChange.run();
  }

  /** Asks the host for its queues and the like. That runs the launch's setup, so it must not follow each key. */
  void refreshWithSuggestions() {
    wantsSuggestions = true;
    refresh();
  }

  private void loadSuggestions() {
    String asked = JSON.toJson(shown.choices);
    if (asked.equals(suggestionsFor)) {
      return;
    }
    suggestionsFor = asked;
    suggestionsFailure = null;
    Map<String, List<String>> found = new HashMap<>();
    suggestions = found;
    for (var params : shown.choices) {
      Service.get().call(Protocol.DEFINITION_CHOICES, p -> {
        p.name = params.name;
        p.manager = params.manager;
        p.modules = params.modules;
        p.setup = JSON.toJsonTree(params.setup);
      }).whenComplete((reply, error) -> {
        if (error == null) {
          found.putAll(reply.choices);
        } else if (found == suggestions) {
          suggestionsFailure = "The cluster's choices cannot be listed: " + Ui.cause(error).getMessage();
        }
        onChange.run();
      });
    }
  }

  List<String> suggestions(Protocol.FormField field) {
    return suggestions.getOrDefault(field.key, List.of());
  }

  SavedLaunch saved() {
    return saved;
  }

  /** Returns the latest form, or null if there is none yet. */
  Protocol.LaunchForm shown() {
    return shown;
  }

  /** Returns why the launch cannot start, apart from the problems of the form, or null. */
  String failure() {
    if (failure == null && shown != null && !shown.modes.contains(mode)) {
      return "This launch has no program to " + mode + ". Use Run.";
    }
    return failure;
  }

  List<Protocol.FormProblem> problems() {
    return shown == null ? List.of() : shown.problems;
  }

  List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    if (shown != null && shown.preview != null) {
      warnings.addAll(shown.preview.warnings);
    }
    if (suggestionsFailure != null) {
      warnings.add(suggestionsFailure);
    }
    return warnings;
  }

  /** Whether there are changes to a launch of the file that the file lacks. */
  boolean differsFromFile() {
    return changes != null && !saved.isNew();
  }

  String localGdb() {
    return localGdb;
  }

  void setLocalGdb(String path) {
    localGdb = path;
    onChange.run();
  }
}
