// The slipway process, and the typed connection to it. One that dies is started again.
import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import * as vscode from "vscode";
import * as rpc from "vscode-jsonrpc/node";
import type { ErrorData, Methods, Notifications } from "./protocol";
import * as tell from "./tell";

export type Params<M extends keyof Methods> = Methods[M][0];
export type Result<M extends keyof Methods> = Methods[M][1];

/** What the service has said about an error, if it came from there. */
export function detailsOf(error: unknown): ErrorData | undefined {
  return error instanceof rpc.ResponseError ? (error.data as ErrorData | undefined) : undefined;
}

const progressType = new rpc.ProgressType<Notifications["$/progress"]["value"]>();

/** The processors for which Go has another name than Node.js. */
const goArchitectures: Record<string, string | undefined> = { x64: "amd64", ppc64: "ppc64le" };

/** A service that dies this often in a row, each time within a minute, is left for the user to start. */
const maxCrashes = 5;

export class Service implements vscode.Disposable {
  private readonly log = vscode.window.createOutputChannel("Slipway");
  private readonly notified = new vscode.EventEmitter<{ method: string; params: unknown }>();
  private readonly changed = new vscode.EventEmitter<boolean>();
  /** Fires with true for each new process, whose listeners must then ask again, and with false when it has gone. */
  readonly onRunning = this.changed.event;
  private current?: { process: ChildProcess; connection: rpc.MessageConnection };
  private crashes = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly prompt: (
      question: Params<"auth/prompt">,
      token: vscode.CancellationToken,
    ) => Promise<Result<"auth/prompt">>,
  ) {}

  private program(): string {
    const os = process.platform === "win32" ? "windows" : process.platform;
    // Windows on Arm runs programs for amd64.
    const arch = os === "windows" ? "amd64" : (goArchitectures[process.arch] ?? process.arch);
    const bundled = this.context.asAbsolutePath(`bin/slipway-${os}-${arch}${os === "windows" ? ".exe" : ""}`);
    return (
      vscode.workspace.getConfiguration("slipway").get<string>("path") || (existsSync(bundled) ? bundled : "slipway")
    );
  }

  /** Starts the service, in place of any that runs. Jobs go on meanwhile. */
  start(): void {
    this.stop();
    const program = this.program();
    const child = spawn(program, ["serve"], { cwd: homedir() });
    const connection = rpc.createMessageConnection(child.stdout, child.stdin);
    const current = { process: child, connection };
    this.current = current;
    const started = Date.now();
    // A write to a process that has died shows in its exit.
    child.stdin.on("error", () => undefined);
    child.stderr.setEncoding("utf8").on("data", (text: string) => this.log.append(text));
    child.on("error", (error) => {
      if (this.current !== current) return;
      this.stop();
      tell.error(
        `${program} cannot be started (${error.message}). ` +
          `Install Slipway, or give its path in the setting slipway.path.`,
      );
    });
    child.on("exit", (code, signal) => {
      if (this.current === current) this.recover(signal ?? `exit code ${code ?? 0}`, Date.now() - started);
    });
    // A process that has been replaced may still be shutting down, and what it says is ignored.
    child.on("spawn", () => {
      if (this.current === current) this.changed.fire(true);
    });
    connection.onNotification((method, params) => {
      if (this.current === current) this.notified.fire({ method, params });
    });
    connection.onRequest("auth/prompt", (question: Params<"auth/prompt">, token: vscode.CancellationToken) =>
      this.ask(question, token),
    );
    connection.listen();
    if (child.pid !== undefined) this.call("initialize", { capabilities: { prompts: true } }).catch(() => undefined);
  }

  /** A question ends with its process, or a one-time code would be spent on it. */
  private async ask(question: Params<"auth/prompt">, token: vscode.CancellationToken): Promise<Result<"auth/prompt">> {
    const wanted = new vscode.CancellationTokenSource();
    const listening = vscode.Disposable.from(
      token.onCancellationRequested(() => wanted.cancel()),
      this.onRunning(() => wanted.cancel()),
    );
    try {
      return await this.prompt(question, wanted.token);
    } finally {
      listening.dispose();
    }
  }

  get running(): boolean {
    return this.current !== undefined;
  }

  private recover(how: string, uptime: number): void {
    this.stop();
    this.log.appendLine(`The service has ended with ${how}.`);
    this.crashes = uptime > 60_000 ? 1 : this.crashes + 1;
    if (this.crashes < maxCrashes) {
      this.timer = setTimeout(() => this.start(), 100 * 3 ** this.crashes);
      return;
    }
    this.crashes = 0;
    tell.error("The Slipway service keeps ending; its output says why. Your jobs go on.", {
      "Show Output": () => this.log.show(),
    });
  }

  private stop(): void {
    clearTimeout(this.timer);
    const current = this.current;
    if (!current) return;
    this.current = undefined;
    // Unlike the end of its input, this does not wait for requests such as job/wait.
    if (current.process.exitCode === null && current.process.signalCode === null && current.process.pid !== undefined) {
      current.connection
        .sendRequest("shutdown")
        .catch(() => undefined)
        .finally(() => current.connection.dispose());
    } else {
      current.connection.dispose();
    }
    this.changed.fire(false);
  }

  async call<M extends keyof Methods>(
    method: M,
    params: Params<M>,
    token?: vscode.CancellationToken,
  ): Promise<Result<M>> {
    const connection = this.current?.connection;
    if (!connection) {
      throw new Error("The Slipway service is not running. Start it with the command Slipway: Restart the Service.");
    }
    try {
      return await connection.sendRequest<Result<M>>(method, params, token ?? rpc.CancellationToken.None);
    } catch (error) {
      if (this.current?.connection === connection) throw error;
      throw new Error("The Slipway service ended before it answered. Jobs go on, and none is submitted twice.", {
        cause: error,
      });
    }
  }

  /** Calls a slow method, shows its progress, and lets the user cancel it. */
  callWithProgress<M extends keyof Methods>(title: string, method: M, params: Params<M>): Promise<Result<M>> {
    return tell.progress(title, (report, token) => this.callReporting(method, params, report, token));
  }

  /** Calls a slow method, and passes on what it says of its progress. */
  async callReporting<M extends keyof Methods>(
    method: M,
    params: Params<M>,
    report: (text: string) => void,
    token: vscode.CancellationToken,
  ): Promise<Result<M>> {
    const workDoneToken = randomUUID();
    const connection = this.current?.connection;
    const listening = connection?.onProgress(progressType, workDoneToken, ({ message }) => report(message));
    try {
      return await this.call(method, { ...params, workDoneToken }, token);
    } finally {
      listening?.dispose();
    }
  }

  on<N extends keyof Notifications>(wanted: N, listener: (params: Notifications[N]) => void): vscode.Disposable {
    return this.notified.event(({ method, params }) => {
      if (method === wanted) listener(params as Notifications[N]);
    });
  }

  dispose(): void {
    this.stop();
  }
}
