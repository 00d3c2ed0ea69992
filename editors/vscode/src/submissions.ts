// Keeps a double click from submitting twice, and lets a second run that is meant through.
import * as tell from "./tell";

/** The longest that the two clicks of a double click are apart, by the defaults of desktops. */
const doubleClickTime = 500;

export class Submissions {
  private readonly justStarted = new Set<string>();
  private readonly underWay = new Set<string>();

  /**
   * Calls submit, unless a submission with the same params has just started. If one is still under way, as during a
   * login or a build, the user is asked.
   */
  async once(name: string, params: unknown, submit: () => Promise<unknown>): Promise<void> {
    const key = JSON.stringify(params);
    if (this.justStarted.has(key)) return;
    if (this.underWay.has(key)) {
      tell.info(`${name} is still being submitted.`, { "Submit Another": submit });
      return;
    }
    this.justStarted.add(key);
    setTimeout(() => this.justStarted.delete(key), doubleClickTime);
    this.underWay.add(key);
    try {
      await submit();
    } finally {
      this.underWay.delete(key);
    }
  }
}
