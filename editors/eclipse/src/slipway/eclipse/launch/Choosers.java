package slipway.eclipse.launch;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import java.util.List;
import java.util.function.Consumer;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.jface.viewers.LabelProvider;
import org.eclipse.jface.window.Window;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.ui.dialogs.ElementListSelectionDialog;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.Ui;

/** Lists to choose from, with a filter. */
final class Choosers {
  private Choosers() {}

  static void suggestion(Shell parent, String title, List<String> suggestions, Consumer<String> chosen) {
    ElementListSelectionDialog dialog = list(parent, title, "Type to filter the list:", suggestions);
    if (dialog.open() == Window.OK) {
      chosen.accept((String) dialog.getFirstResult());
    }
  }

  /** Which modules there are depends on the launch's setup, and on the modules that it loads already. */
  static void modules(Shell parent, Protocol.FormBrowse browse, JsonObject launch, Consumer<String> chosen) {
    Service.get().run("Listing the modules of " + browse.manager, Protocol.HOST_MODULES, p -> {
      p.manager = browse.manager;
      p.setup = launch.get("setup");
      p.modules = launch.has("modules") ? List.of(new Gson().fromJson(launch.get("modules"), String[].class)) : null;
    }).thenAccept(reply -> {
      if (parent.isDisposed()) {
        return;
      }
      if (reply.modules.isEmpty()) {
        Ui.showWarnings(List.of(browse.manager + " has no environment modules."));
        return;
      }
      var dialog = list(parent, "Modules", "Modules of " + browse.manager + " to load:", reply.modules);
      dialog.setMultipleSelection(true);
      if (dialog.open() == Window.OK) {
        List.of(dialog.getResult()).forEach(module -> chosen.accept((String) module));
      }
    });
  }

  static ElementListSelectionDialog list(Shell parent, String title, String message, List<?> elements) {
    ElementListSelectionDialog dialog = new ElementListSelectionDialog(parent, new LabelProvider());
    dialog.setTitle(title);
    dialog.setMessage(LegacyActionTools.escapeMnemonics(message));
    dialog.setElements(elements.toArray());
    dialog.setHelpAvailable(false);
    return dialog;
  }
}
