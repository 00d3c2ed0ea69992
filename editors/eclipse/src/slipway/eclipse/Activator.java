package slipway.eclipse;

import org.eclipse.ui.plugin.AbstractUIPlugin;
import org.osgi.framework.BundleContext;
import slipway.eclipse.launch.ProjectFiles;
import slipway.eclipse.views.Views;

/** The plug-in's life cycle. It starts with the workbench, and the service only once that is needed. */
public final class Activator extends AbstractUIPlugin {
  public static final String ID = "slipway.eclipse";

  private static Activator instance;

  public static Activator get() {
    return instance;
  }

  @Override
  public void start(BundleContext context) throws Exception {
    super.start(context);
    instance = this;
    Views.start();
    ProjectFiles.start();
  }

  @Override
  public void stop(BundleContext context) throws Exception {
    Service.get().close();
    super.stop(context);
  }
}
