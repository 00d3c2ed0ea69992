// As much of VS Code as the unit tests need. It records what is shown, and a test answers for the user.
import { URL } from "node:url";

export const shown = {};

export function reset() {
  Object.assign(shown, { messages: [], questions: [], bar: new Set(), views: {}, opened: [], debugging: [] });
  Object.assign(shown, { commands: [], providers: [], trackers: [], clipboard: undefined, problems: new Set() });
  Object.assign(shown, { progress: new Set(), channels: {}, pages: [] });
  env.remoteName = undefined;
}

export class EventEmitter {
  listeners = new Set();
  event = (listener) => {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  };
  fire(value) {
    for (const listener of [...this.listeners]) listener(value);
  }
}

export class CancellationTokenSource {
  cancelled = new EventEmitter();
  token = { isCancellationRequested: false, onCancellationRequested: this.cancelled.event };
  cancel() {
    this.token.isCancellationRequested = true;
    this.cancelled.fire();
  }
}

class Named {
  constructor(id) {
    this.id = id;
  }
}
export { Named as ThemeColor, Named as ThemeIcon };
export const ProgressLocation = { Notification: 15 };
export const ViewColumn = { Active: -1 };
export const StatusBarAlignment = { Left: 1 };
export const TreeItemCollapsibleState = { None: 0, Collapsed: 1, Expanded: 2 };
export const DebugConfigurationProviderTriggerKind = { Dynamic: 2 };
export const Uri = { parse: (text) => new URL(text), file: (path) => path, joinPath: (...parts) => parts.join("/") };
export const DiagnosticSeverity = { Error: 0, Warning: 1, Information: 2 };

export class Range {
  constructor(line) {
    this.line = line;
  }
}

export class Diagnostic {
  constructor(range, message, severity) {
    Object.assign(this, { range, message, severity });
  }
}

export const languages = {
  createDiagnosticCollection() {
    const collection = {
      entries: [],
      set: (entries) => collection.entries.push(...entries),
      clear: () => (collection.entries = []),
      dispose: () => shown.problems.delete(collection),
    };
    shown.problems.add(collection);
    return collection;
  },
};

function showMessage(text, ...rest) {
  const options = rest[0]?.modal ? rest.shift() : {};
  return new Promise((press) => shown.messages.push({ text, detail: options.detail, buttons: rest, press }));
}

/** The box is open for as long as it is among the questions. */
function showQuestion(question, token) {
  return new Promise((resolve) => {
    question.answer = (value) => {
      shown.questions = shown.questions.filter((other) => other !== question);
      resolve(value);
    };
    shown.questions.push(question);
    token?.onCancellationRequested(() => question.answer(undefined));
  });
}

export const window = {
  showInformationMessage: showMessage,
  showWarningMessage: showMessage,
  showErrorMessage: showMessage,
  showInputBox: (options, token) => showQuestion({ ...options }, token),
  showQuickPick: (items, options) => showQuestion({ ...options, items }),
  withProgress({ title }, work) {
    const source = new CancellationTokenSource();
    const progress = { title, cancel: () => source.cancel() };
    shown.progress.add(progress);
    return work({ report() {} }, source.token).finally(() => shown.progress.delete(progress));
  },
  createOutputChannel(name) {
    const clear = () => (shown.channels[name] = "");
    clear();
    return { append: (text) => (shown.channels[name] += text), clear, show() {} };
  },
  createWebviewPanel() {
    const [received, closed] = [new EventEmitter(), new EventEmitter()];
    shown.pages.push({ send: (action) => received.fire(action), close: () => closed.fire() });
    const webview = { asWebviewUri: (uri) => uri, onDidReceiveMessage: received.event, postMessage() {} };
    return { webview, onDidDispose: closed.event };
  },
  createTreeView(id, { treeDataProvider }) {
    shown.views[id] = treeDataProvider;
    return { visible: true, onDidChangeVisibility: new EventEmitter().event };
  },
  createStatusBarItem() {
    const hide = () => shown.bar.delete(item);
    const item = { show: () => shown.bar.add(item), hide, dispose: hide };
    return item;
  },
  createTextEditorDecorationType: () => ({ dispose() {} }),
  onDidChangeVisibleTextEditors: new EventEmitter().event,
  onDidChangeActiveTextEditor: new EventEmitter().event,
};

export const edits = new EventEmitter();
export const workspace = {
  saveAll: async () => true,
  openTextDocument: async (path) => ({ uri: { scheme: "file" }, fileName: path, getText: () => "" }),
  getConfiguration: () => ({ get: () => undefined }),
  workspaceFolders: [{ uri: "/p" }],
  onDidChangeTextDocument: edits.event,
};
export const commands = { executeCommand: async (...words) => shown.commands.push(words) };

export const env = {
  openExternal: async (uri) => shown.opened.push(uri.href),
  asExternalUri: async (uri) => (env.remoteName ? new URL(`https://${uri.port}.tunnel.example`) : uri),
  clipboard: { writeText: async (text) => (shown.clipboard = text) },
};

export const debug = {
  registerDebugConfigurationProvider: (_, provider) => shown.providers.push(provider),
  registerDebugAdapterTrackerFactory: (_, factory) => shown.trackers.push(factory),
  registerDebugAdapterDescriptorFactory() {},
  startDebugging: async (_, configuration) => shown.debugging.push(configuration),
  stopDebugging: async () => shown.debugging.push("stop"),
};
