// The page's terminal. Of a terminal's codes, it obeys only those for colour.
import { $, element } from "./ui.js";

const MOST_KEPT = 40_000; // characters

const screen = $("output");
let [style, size, scrolling] = ["", 0, false];

export function clear() {
  screen.replaceChildren();
  [style, size] = ["", 0];
}

export function print(text) {
  text.split(/\x1b\[([\d;]*)m/).forEach((piece, index) => {
    if (index % 2) style = piece;
    else if (piece) add(element("span", { className: `sgr-${style}` }, piece));
  });
}

export const line = (text, colour = 0) => add(element("span", { className: `sgr-${colour}` }, `${text}\n`));

export function add(node) {
  screen.append(node);
  size += node.textContent.length + 10; // many small pieces cost more than their letters
  while (size > MOST_KEPT && screen.childNodes.length > 1) {
    size -= screen.firstChild.textContent.length + 10;
    screen.firstChild.remove();
  }
  if (scrolling) return;
  scrolling = true;
  requestAnimationFrame(() => {
    screen.scrollTop = screen.scrollHeight;
    scrolling = false;
  });
}
