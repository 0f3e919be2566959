"use strict";

function mark(name, line) {
  document.querySelectorAll(`.${name}`).forEach((row) => row.classList.remove(name));
  document.querySelectorAll(`[data-line="${line}"]`).forEach((row) => row.classList.add(name));
}

function choose(line, from) {
  mark("chosen", line);
  for (const pane of document.querySelectorAll("main")) {
    if (!pane.contains(from)) pane.querySelector(".chosen")?.scrollIntoView({ block: "center" });
  }
}

const lineOf = (event) => event.target.closest("[data-line]")?.dataset.line;

document.addEventListener("mouseover", (event) => mark("hovered", lineOf(event)));
document.addEventListener("click", (event) => {
  const line = lineOf(event);
  if (line) {
    history.replaceState(null, "", `#${line}`);
    choose(line, event.target);
  }
});
if (/^#\d+-\d+$/.test(location.hash)) choose(location.hash.slice(1), null);
