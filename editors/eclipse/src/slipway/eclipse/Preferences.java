package slipway.eclipse;

import java.io.File;
import java.util.Map;
import org.eclipse.core.runtime.FileLocator;
import org.eclipse.core.runtime.Platform;
import org.eclipse.jface.preference.FieldEditorPreferencePage;
import org.eclipse.jface.preference.FileFieldEditor;
import org.eclipse.ui.IWorkbench;
import org.eclipse.ui.IWorkbenchPreferencePage;

/** The preference page, which chooses the slipway program. */
public final class Preferences extends FieldEditorPreferencePage implements IWorkbenchPreferencePage {
  private static final String PROGRAM = "program";

  /** The systems and processors for which Go has another name than Eclipse. */
  private static final Map<String, String> GO_NAMES = Map.of("macosx", "darwin", "x86_64", "amd64", "aarch64", "arm64");

  public Preferences() {
    super(GRID);
  }

  /** Returns the program that the user has chosen, or else the plug-in's own for this platform. */
  public static String program() {
    String chosen = Activator.get().getPreferenceStore().getString(PROGRAM);
    if (!chosen.isBlank()) {
      return chosen.strip();
    }
    File folder = FileLocator.getBundleFileLocation(Activator.get().getBundle()).orElseThrow();
    return new File(folder, "bin/slipway-" + platform()).getAbsolutePath();
  }

  private static String platform() {
    String system = Platform.getOS();
    if (system.equals(Platform.OS_WIN32)) {
      // Windows on Arm runs programs for amd64.
      return "windows-amd64.exe";
    }
    String processor = Platform.getOSArch();
    return GO_NAMES.getOrDefault(system, system) + "-" + GO_NAMES.getOrDefault(processor, processor);
  }

  @Override
  public void init(IWorkbench workbench) {
    setPreferenceStore(Activator.get().getPreferenceStore());
    setDescription("Leave this empty to use the slipway that comes with the plug-in.");
  }

  @Override
  protected void createFieldEditors() {
    addField(new FileFieldEditor(PROGRAM, "&Program:", true, getFieldEditorParent()));
  }

  @Override
  public boolean performOk() {
    String before = program();
    boolean saved = super.performOk();
    if (!program().equals(before)) {
      Service.get().restart();
    }
    return saved;
  }
}
