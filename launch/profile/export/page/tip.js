// The one tooltip.
import { find, make } from "./dom.js";

const tip = find("#tip", HTMLElement);

/**
 * Shows the tooltip beside a point of the window.
 * @param {number} x
 * @param {number} y
 * @param {string} title
 * @param {string[]} lines
 */
export function showTip(x, y, title, lines) {
  // The name of a C++ template can fill a screen.
  const name = title.length > 400 ? `${title.slice(0, 400)}…` : title;
  tip.replaceChildren(make("b", "", name), ...lines.filter(Boolean).map((line) => make("div", "", line)));
  tip.hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${Math.max(4, Math.min(x + 12, document.documentElement.clientWidth - width - 4))}px`;
  tip.style.top = `${y + height + 20 > innerHeight ? Math.max(4, y - height - 28) : y + 16}px`;
}

export function hideTip() {
  tip.hidden = true;
}
