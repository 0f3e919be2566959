// Runs inside the page, uses it as a reader would, and leaves what went wrong in the title.
"use strict";

const failures = [];
const expect = (holds, what) => holds || failures.push(what);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const current = () => all("main").map((pane) => pane.querySelector(".current"));
const report = () => all("aside:not([hidden])").map((aside) => aside.dataset.kernel).join();

function isInView(row) {
  const [own, pane] = [row, row.closest("main")].map((element) => element.getBoundingClientRect());
  return own.top >= pane.top && own.bottom <= pane.bottom;
}

function use() {
  expect(innerWidth === 1280, `the window is ${innerWidth} wide`);
  expect(all("nav button").map((button) => button.textContent).join() === "gemv,saxpy", "the list of kernels");
  expect(report() === "gemv,gemv", "the first kernel's reports are shown");
  expect(all("main p").length < 3000, "only the rows in view are built");

  press("]");
  expect(report() === "saxpy,saxpy" && current().every(isInView), "a key leads to the next kernel");

  const multiplyAdd = all(".source p").find((row) => row.textContent.includes("fmad.f %yi"));
  multiplyAdd.click();
  const [, sve, amd] = current();
  expect(current().every(isInView), "a click moves every pane");
  const hasFma = (row) => all(".current .mnemonic", row.closest("main")).some((name) => /fmla|fma/.test(name.textContent));
  expect([sve, amd].every(hasFma), "to that line's code");
  expect(sve.querySelector("i").textContent === "saxpy.pisa:25", "the file is named beside the line");
  const notes = all(".comment", sve.closest("main"));
  const above = notes.findLast((note) => note.compareDocumentPosition(sve) & Node.DOCUMENT_POSITION_FOLLOWING);
  expect(above.textContent.includes("main loop"), "the hottest code comes first");
  const colours = [sve, ...all(".mnemonic, .register", sve)].map((element) => getComputedStyle(element).color);
  expect(new Set(colours).size === 3, "syntax has colours");

  document.getElementById("next").click();
  expect(current()[1] !== sve && current()[1].dataset.line === sve.dataset.line, "next goes to other code of the line");
  press("p");
  expect(current()[1] === sve, "previous comes back");
  press("j");
  const store = current()[0];
  expect(store.textContent.includes("st.global"), "a key goes to the next line");
  const heat = (row) => Number(row.style.getPropertyValue("--heat"));
  expect(heat(store) > 0.5 && heat(store.nextElementSibling.nextElementSibling) === 0, "costly lines are marked");

  all("nav button")[0].click();
  all("aside:not([hidden]) p").find((row) => row.textContent.includes("ld.global")).click();
  expect(current()[0].textContent.includes("ld.global") && current().every(isInView), "the report leads to its lines");

  for (const element of [document.documentElement, ...all("header, nav, main, aside, main p, aside p")]) {
    expect(element.scrollWidth <= element.clientWidth, `this is clipped: ${element.textContent.slice(0, 60)}`);
  }
  const paper = () => getComputedStyle(document.body).backgroundColor;
  expect(paper() === "rgb(22, 24, 29)", "the page follows a dark system");
  press("d");
  expect(paper() === "rgb(255, 255, 255)", "a key makes it light");
}

try {
  use();
} catch (error) {
  failures.push(error.stack);
}
document.title = failures.length ? failures.join("; ") : "all is well";
