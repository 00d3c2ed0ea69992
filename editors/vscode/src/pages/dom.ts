// What the pages are built from. A string is always a text node.

export type Child = Node | string | false | undefined;

export function el<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
}

export function table(heads: Child[], rows: Child[][], className = ""): HTMLTableElement {
  const body = el("tbody");
  for (const cells of rows) body.append(el("tr", {}, ...cells.map((cell) => el("td", {}, cell))));
  return el("table", { className }, el("thead", {}, el("tr", {}, ...heads.map((head) => el("th", {}, head)))), body);
}

export function notes(texts: string[] = []): HTMLElement[] {
  return texts.map((text) => el("p", { className: "note" }, text));
}

/** A bar that is so full, from 0 to 1. */
export function bar(share: number): HTMLElement {
  const inner = el("span");
  inner.style.width = `${Math.min(Math.max(share, 0), 1) * 100}%`;
  return el("span", { className: "bar" }, inner);
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).at(-1) ?? path;
}

const extension = acquireVsCodeApi();

/** Has draw called with each state, and returns the function that sends an action. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- They come from messages.ts.
export function connect<State, Action>(draw: (state: State) => void): (action: Action) => void {
  window.addEventListener("message", (event: MessageEvent<State>) => draw(event.data));
  extension.postMessage("ready");
  return (action) => extension.postMessage(action);
}

/** VS Code gives this to the extension when it restores the page. */
export function keep(state: unknown): void {
  extension.setState(state);
}
