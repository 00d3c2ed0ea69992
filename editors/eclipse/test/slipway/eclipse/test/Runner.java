package slipway.eclipse.test;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.eclipse.core.runtime.IStatus;
import org.eclipse.core.runtime.Platform;
import org.eclipse.ui.IStartup;
import org.eclipse.ui.PlatformUI;

/** Runs the scenario that the property "scenario" names, once the workbench is up, and then closes the workbench. */
public final class Runner implements IStartup {
  @Override
  public void earlyStartup() {
    new Thread(Runner::run, "Scenario").start();
  }

  private static void run() {
    // Eclipse catches and logs what a listener or a job throws, which must fail the test all the same.
    List<IStatus> errors = new CopyOnWriteArrayList<>();
    Platform.addLogListener((status, plugin) -> {
      if (status.matches(IStatus.ERROR) && involvesSlipway(status)) {
        errors.add(status);
      }
    });
    Bot bot = new Bot();
    try {
      bot.prepareWindow();
      String name = Runner.class.getPackageName() + "." + System.getProperty("scenario");
      Class.forName(name).asSubclass(Scenario.class).getConstructor().newInstance().run(bot);
      Bot.assertEquals(List.of(), errors);
      System.out.println("The scenario has passed.");
      bot.later(() -> PlatformUI.getWorkbench().close());
    } catch (Exception | AssertionError | LinkageError failure) {
      failure.printStackTrace();
      try {
        System.err.println(bot.describeScreen());
        bot.screenshot("failure");
      } finally {
        Runtime.getRuntime().halt(1);
      }
    }
  }

  private static boolean involvesSlipway(IStatus status) {
    for (Throwable cause = status.getException(); cause != null; cause = cause.getCause()) {
      if (Stream.of(cause.getStackTrace()).anyMatch(frame -> frame.getClassName().startsWith("slipway."))) {
        return true;
      }
    }
    return status.toString().contains("slipway");
  }
}
