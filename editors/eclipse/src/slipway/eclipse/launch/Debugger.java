package slipway.eclipse.launch;

import com.google.gson.Gson;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.core.runtime.IProgressMonitor;
import org.eclipse.core.runtime.Status;
import org.eclipse.core.runtime.SubMonitor;
import org.eclipse.debug.core.DebugPlugin;
import org.eclipse.debug.core.ILaunch;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.ILaunchConfigurationWorkingCopy;
import org.eclipse.debug.core.ILaunchManager;
import org.eclipse.debug.core.model.IDebugTarget;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import slipway.eclipse.Preferences;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.Ui;

/**
 * The plug-ins that can debug a job whose ranks wait for it. Each is optional, and is known only by the type and the
 * attributes of its launch configurations. Those are launched without being saved.
 */
enum Debugger {
  /** One session for all ranks. The job is submitted already, so its login, build and console are those of any job. */
  LSP4E("org.eclipse.lsp4e.debug.launchType", "Debugging needs LSP4E. Install \"Debug Adapter client for Eclipse "
      + "IDE\" with Help > Install New Software. To use CDT instead, choose the mode server on the Debugger tab.") {
    @Override
    void takeOver(Protocol.Job job, ILaunchConfiguration own, IProgressMonitor monitor) throws CoreException {
      String prefix = "org.eclipse.lsp4e.debug.model.ATTR_DSP_";
      ILaunchConfigurationWorkingCopy session = newConfiguration(own.getName() + " ranks");
      session.setAttribute(prefix + "MODE", "launch server");
      session.setAttribute(prefix + "CMD", Preferences.program());
      session.setAttribute(prefix + "ARGS", List.of("dap"));
      // LSP4E expands Eclipse's variables in these, so they must hold none of the user's text.
      Map<String, String> attach = Map.of("type", "slipway", "request", "attach", "job", job.id);
      session.setAttribute(prefix + "PARAM", new Gson().toJson(attach));
      ILaunch launch = session.launch(ILaunchManager.DEBUG_MODE, monitor);
      // The console that takes expressions belongs to the process, which LSP4E 0.21 leaves out after an attach.
      for (IDebugTarget target : launch.getDebugTargets()) {
        launch.addProcess(target.getProcess());
      }
    }
  },

  /** A gdb on this machine for each rank. */
  CDT("org.eclipse.cdt.launch.remoteApplicationLaunchType", "The debug mode server needs CDT. Install \"C/C++ "
      + "Development Tools\" with Help > Install New Software. To use LSP4E instead, choose the mode session.") {
    @Override
    void takeOver(Protocol.Job job, ILaunchConfiguration own, IProgressMonitor monitor) throws CoreException {
      SubMonitor progress = SubMonitor.convert(monitor, 1);
      String localGdb = own.getAttribute(SavedLaunch.LOCAL_GDB, (String) null);
      var reply = Service.get().await(Protocol.DEBUG_CONFIGURATIONS, p -> {
        p.id = job.id;
        p.format = Protocol.DebugFormat.CDT;
        p.localGdb = localGdb;
      }, progress);
      Ui.showWarnings(reply.warnings);
      progress.setWorkRemaining(reply.configurations.size());
      for (var rank : reply.configurations) {
        ILaunchConfigurationWorkingCopy remote = newConfiguration(rank.get("name").getAsString());
        remote.setAttributes(attributesOf(rank.get("text").getAsString()));
        remote.launch(ILaunchManager.DEBUG_MODE, progress.split(1));
      }
    }
  };

  private final String type;
  private final String advice;

  Debugger(String type, String advice) {
    this.type = type;
    this.advice = advice;
  }

  /** Returns the debugger for a launch's debug.mode, or null if its ranks wait for none. */
  static Debugger of(String debugMode) {
    return debugMode == null ? null : Map.of("session", LSP4E, "server", CDT).get(debugMode);
  }

  void requireInstalled() throws CoreException {
    if (SavedLaunch.manager().getLaunchConfigurationType(type) == null) {
      throw new CoreException(Status.error(advice));
    }
  }

  /** Returns once the debugger has the job's ranks, which may be after a wait in the queue. */
  abstract void takeOver(Protocol.Job job, ILaunchConfiguration own, IProgressMonitor monitor) throws CoreException;

  ILaunchConfigurationWorkingCopy newConfiguration(String name) throws CoreException {
    return SavedLaunch.manager().getLaunchConfigurationType(type).newInstance(null, name);
  }

  /** Reads the text of a .launch file. Eclipse's own reader takes only files in the workspace. */
  private static Map<String, Object> attributesOf(String text) throws CoreException {
    Map<String, Object> attributes = new HashMap<>();
    NodeList elements = DebugPlugin.parseDocument(text).getChildNodes();
    for (int i = 0; i < elements.getLength(); i++) {
      if (elements.item(i) instanceof Element attribute) {
        attributes.put(attribute.getAttribute("key"), valueOf(attribute));
      }
    }
    return attributes;
  }

  private static Object valueOf(Element attribute) {
    String value = attribute.getAttribute("value");
    return switch (attribute.getTagName()) {
      case "intAttribute" -> Integer.valueOf(value);
      case "booleanAttribute" -> Boolean.valueOf(value);
      case "mapAttribute" -> entriesOf(attribute.getElementsByTagName("mapEntry"));
      default -> value;
    };
  }

  private static Map<String, String> entriesOf(NodeList elements) {
    Map<String, String> entries = new HashMap<>();
    for (int i = 0; i < elements.getLength(); i++) {
      Element entry = (Element) elements.item(i);
      entries.put(entry.getAttribute("key"), entry.getAttribute("value"));
    }
    return entries;
  }
}
