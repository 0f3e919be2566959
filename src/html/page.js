"use strict";

// The name of each group is the class of its text.
const TOKENS = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*.*?(?:\*\/|$))/,
    /(?<label>(?<=^\s*)[\w.$]+:)/,
    /(?<mnemonic>(?<=^\s*|:: )[a-z][\w.]*)/,
    /(?<directive>(?<![\w\]])\.\w[\w.]*)/,
    /(?<register>%[\w.$]+|\b(?:[xwzpvsdhb]\d+(?:\.\w)?|vcc\w*|exec\w*|sp|[xw]zr)\b|\b[vs]\[\d+:\d+\])/,
    /(?<symbol>@[\w.$]+)/,
    /(?<number>#?-?\b\d[\w.]*)/,
  ].map((part) => part.source).join("|"),
  "g",
);
// A source line shows its share from here on, and counts as costly.
const COSTLY_SHARE = 0.05;
// The share at which the heat mark is solid.
const HOTTEST_SHARE = 0.15;

const files = JSON.parse(document.body.dataset.files);
const kernelButtons = [...document.querySelectorAll("nav button")];

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function coloured(text) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(TOKENS)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(text.slice(done, match.index), element("span", match[0], kind));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}

class Pane {
  constructor(section) {
    this.isSource = section.classList.contains("source");
    this.main = section.querySelector("main");
    this.counter = section.querySelector("output");
    this.rows = [];
    // For each source line, its stretches of consecutive rows.
    this.pieces = new Map();
    this.unfilled = new Map();
    this.marked = [];
    const observer = new IntersectionObserver(
      (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => this.fill(entry.target)),
      { root: this.main, rootMargin: "100%" },
    );
    for (const chunk of section.querySelectorAll("[data-rows]")) {
      const rows = JSON.parse(chunk.dataset.rows).map((facts) => this.add(chunk, facts));
      this.unfilled.set(chunk, rows);
      observer.observe(chunk);
    }
  }

  add(chunk, [line, share, depth, ...remarks]) {
    const before = this.rows.at(-1);
    const row = { chunk, line, share, depth, remarks, index: this.rows.length };
    this.rows.push(row);
    if (line) {
      if (!this.pieces.has(line)) this.pieces.set(line, []);
      if (before?.line !== line) this.pieces.get(line).push({ rows: [], share: 0 });
      row.piece = this.pieces.get(line).at(-1);
      row.piece.rows.push(row);
      row.piece.share += share;
    }
    return row;
  }

  // Replaces the plain text of a chunk by its rows.
  fill(chunk) {
    const rows = this.unfilled.get(chunk);
    if (!rows) return;
    this.unfilled.delete(chunk);
    const texts = chunk.textContent.split("\n");
    chunk.replaceChildren(...rows.map((row, index) => this.build(row, texts[index])));
  }

  build(row, text) {
    const p = element("p", "", !this.isSource && text.endsWith(":") && !text.startsWith("//") ? "label" : "");
    p.row = row;
    row.element = p;
    p.style.setProperty("--depth", row.depth);
    p.style.setProperty("--heat", Math.min(1, (this.isSource ? row.share : row.piece?.share ?? 0) / HOTTEST_SHARE));
    if (row.line) {
      p.dataset.line = row.line;
      const [file, number] = row.line.split("-");
      if (this.isSource) {
        p.append(element("i", number));
      } else if (row.piece.rows[0] === row) {
        p.append(element("i", `${files[file].split("/").at(-1)}:${number}`));
      }
    }
    p.append(...coloured(text));
    if (this.isSource && row.share >= COSTLY_SHARE) {
      p.append(element("mark", `${Math.round(100 * row.share)}%`, "share"));
    }
    for (const [name, explanation] of row.remarks) {
      p.append(Object.assign(element("mark", name), { title: explanation }));
    }
    this.paint(row);
    return p;
  }

  paint(row) {
    row.element?.classList.toggle("chosen", row.line !== null && row.line === this.line);
    row.element?.classList.toggle("current", row.piece !== undefined && row.piece === this.order?.[this.at]);
  }

  // Goes to the hottest piece of a line, or stays at the row that was clicked.
  choose(line, clicked) {
    this.line = line;
    this.order = [...(this.pieces.get(line) ?? [])].sort((a, b) => b.share - a.share);
    const at = this.order.indexOf(clicked?.piece);
    this.show(Math.max(at, 0), at < 0);
  }

  step(distance) {
    if (this.order?.length) this.show((this.at + distance + this.order.length) % this.order.length, true);
  }

  show(at, scrolls) {
    this.at = at;
    const before = this.marked;
    this.marked = this.order.flatMap((piece) => piece.rows);
    [...before, ...this.marked].forEach((row) => this.paint(row));
    if (this.counter) this.counter.value = this.order.length ? `piece ${at + 1} of ${this.order.length}` : "no code";
    const row = this.order[at]?.rows[0];
    if (!row || !scrolls) return;
    // The neighbours get their final heights first, so that the row stays where it is put.
    for (const chunk of [row.chunk.previousElementSibling, row.chunk, row.chunk.nextElementSibling]) {
      this.fill(chunk);
      chunk?.style.setProperty("content-visibility", "visible");
    }
    row.element.scrollIntoView({ block: "center" });
  }
}

const panes = [...document.querySelectorAll("section")].map((section) => new Pane(section));
const [source, ...targets] = panes;
const rowOf = (line) => source.pieces.get(line)?.[0].rows[0];
let kernel = -1;

function showKernel(index) {
  kernelButtons[kernel]?.removeAttribute("aria-current");
  kernel = index;
  kernelButtons[kernel].setAttribute("aria-current", "true");
  for (const report of document.querySelectorAll("aside")) {
    report.hidden = report.dataset.kernel !== kernelButtons[kernel].dataset.kernel;
  }
}

function choose(line, clicked) {
  panes.forEach((pane) => pane.choose(line, clicked));
  history.replaceState(null, "", `#${line}`);
}

// Chooses a line of the source, and shows the report of the kernel that it is written in.
function visit(line, clicked) {
  choose(line, clicked);
  const index = rowOf(line)?.index;
  const starts = kernelButtons.map((button) => rowOf(button.dataset.start)?.index);
  const nearest = Math.max(...starts.filter((start) => start <= index));
  if (starts.includes(nearest)) showKernel(starts.indexOf(nearest));
}

function chooseKernel(index) {
  if (!kernelButtons.length) return;
  showKernel((index + kernelButtons.length) % kernelButtons.length);
  choose(kernelButtons[kernel].dataset.line);
}

// To the nearest line in that direction that has code.
function move(direction) {
  let index = (rowOf(source.line)?.index ?? -1) + direction;
  const hasCode = (row) => targets.some((pane) => pane.pieces.has(row.line));
  while (source.rows[index] && !hasCode(source.rows[index])) index += direction;
  if (source.rows[index]) visit(source.rows[index].line);
}

function nextCostlyLine() {
  const costly = source.rows.filter((row) => row.share >= COSTLY_SHARE).sort((a, b) => b.share - a.share);
  if (costly.length) visit(costly[(costly.indexOf(rowOf(source.line)) + 1) % costly.length].line);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const KEYS = {
  n: () => targets.forEach((pane) => pane.step(1)),
  p: () => targets.forEach((pane) => pane.step(-1)),
  j: () => move(1),
  k: () => move(-1),
  h: nextCostlyLine,
  "]": () => chooseKernel(kernel + 1),
  "[": () => chooseKernel(kernel - 1),
  d: switchTheme,
};

document.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey) KEYS[event.key]?.();
});
document.getElementById("next").onclick = KEYS.n;
document.getElementById("previous").onclick = KEYS.p;
document.getElementById("theme").onclick = KEYS.d;
kernelButtons.forEach((button, index) => (button.onclick = () => chooseKernel(index)));
document.getElementById("panes").addEventListener("click", (event) => {
  const p = event.target.closest("p[data-line]");
  if (p?.row) visit(p.dataset.line, p.row);
  else if (p) choose(p.dataset.line);
});

const linked = location.hash.slice(1);
chooseKernel(0);
if (rowOf(linked)) visit(linked);
