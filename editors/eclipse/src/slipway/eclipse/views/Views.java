package slipway.eclipse.views;

import slipway.eclipse.Service;

/** Starts what listens to the service whether or not a view is open. It sends no request. */
public final class Views {
  private Views() {}

  /** Must come before the first request, which says whether the plug-in can ask a login's questions. */
  public static void start() {
    Service.get().onPrompt(Login::ask);
    Clusters.ALL.start();
    Jobs.ALL.start();
    JobConsoles.start();
    new Markers().start();
  }
}
