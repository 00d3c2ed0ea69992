// Where a job's output is shown: in an output channel, or for an interactive job on a terminal.
import * as vscode from "vscode";
import * as tell from "./tell";

export interface Screen {
  /** A terminal stays until the user closes it, and takes lines as a job's terminal ends them. */
  isTerminal?: boolean;
  write(text: string): void;
  clear(): void;
  show(): void;
  dispose(): void;
}

export interface Input {
  text?: string;
  rows?: number;
  columns?: number;
}

export function openChannel(name: string): Screen {
  const output = vscode.window.createOutputChannel(`Slipway: ${tell.inert(name)}`, "plaintext");
  return {
    write: (text) => output.append(text),
    clear: () => output.clear(),
    show: () => output.show(true),
    dispose: () => output.dispose(),
  };
}

export function openTerminal(name: string, input: (typed: Input) => void, onClose: () => void): Screen {
  const written = new vscode.EventEmitter<string>();
  /** What is written before VS Code has opened the terminal would be lost. */
  let early: string[] | undefined = [];
  const pty: vscode.Pseudoterminal = {
    onDidWrite: written.event,
    open: (size) => {
      written.fire(early?.join("") ?? "");
      early = undefined;
      if (size) input({ rows: size.rows, columns: size.columns });
    },
    close: onClose,
    handleInput: (text) => input({ text }),
    setDimensions: ({ rows, columns }) => input({ rows, columns }),
  };
  const terminal = vscode.window.createTerminal({ name: tell.inert(name), pty });
  return {
    isTerminal: true,
    write: (text) => {
      if (early) early.push(text);
      else written.fire(text);
    },
    clear: () => written.fire("\x1bc"),
    show: () => terminal.show(),
    dispose: () => terminal.dispose(),
  };
}
