package slipway.eclipse.test;

/** A user's steps in the workbench. A test in e2e/eclipse starts one by the name of its class. */
public interface Scenario {
  /** Runs off the UI thread, and fails by throwing. */
  void run(Bot bot) throws Exception;
}
