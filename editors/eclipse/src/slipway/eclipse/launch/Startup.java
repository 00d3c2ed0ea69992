package slipway.eclipse.launch;

import org.eclipse.ui.IStartup;

/** Has Eclipse start the plug-in with the workbench, so that its menus list the launches of slipway.toml. */
public final class Startup implements IStartup {
  @Override
  public void earlyStartup() {
    // Loading this class has started the plug-in, which is all that it takes.
  }
}
