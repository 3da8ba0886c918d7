// This script only adds conveniences. Every page works without it.
"use strict";

function addCopyButtons() {
  for (const holder of document.querySelectorAll(".copyable")) {
    const text = holder.querySelector("pre");
    if (!text) continue;
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    const copy = async () => {
      try {
        await navigator.clipboard.writeText(text.textContent);
        button.textContent = "Copied";
      } catch {
        // A browser gives the clipboard only to https and to localhost.
        getSelection().selectAllChildren(text);
        button.textContent = "Selected: press Ctrl-C";
      }
    };
    button.addEventListener("click", copy);
    const summary = holder.querySelector("summary");
    if (summary?.textContent.startsWith("Copy")) holder.addEventListener("toggle", () => holder.open && copy());
    text.after(button);
  }
}

// A grid has thousands of cells, so Tab visits its rows, and the arrows its cells.
function neighbour(cell, key) {
  const linked = (other) => other.querySelector("a[href]");
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const cells = [...cell.parentElement.cells];
    const place = cells.indexOf(cell);
    return (key === "ArrowLeft" ? cells.slice(0, place).reverse() : cells.slice(place + 1)).find(linked);
  }
  const rows = [...cell.closest("table").querySelectorAll("tbody tr")];
  const place = rows.indexOf(cell.parentElement);
  const x = cell.getBoundingClientRect().left + 5;
  for (const row of key === "ArrowUp" ? rows.slice(0, place).reverse() : rows.slice(place + 1)) {
    const found = [...row.cells].findLast((other) => other.getBoundingClientRect().left <= x);
    if (found && found.tagName === cell.tagName && linked(found)) return found;
  }
}

document.addEventListener("keydown", (event) => {
  const cell = event.target.closest?.(".grid tbody :is(td, th)");
  if (cell && event.key.startsWith("Arrow") && !(event.altKey || event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    neighbour(cell, event.key)?.querySelector("a[href]").focus();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.matches(".box textarea")) {
    // The front page's box acts as a search field until it holds a script of several lines.
    if (event.target.value.trim().includes("\n")) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

// Maps a name that outlasts an update to each element that a reader can focus, open or type in.
function controlsOf(main) {
  const controls = new Map();
  for (const control of main.querySelectorAll("a[href], button, summary, input:not([type=hidden]), textarea, pre")) {
    const words = control.getAttribute("href") ?? control.getAttribute("name") ?? control.textContent;
    let name = `${control.tagName} ${control.matches(".copyable button") ? "copy" : words}`;
    while (controls.has(name)) name += "+";
    controls.set(name, control);
  }
  return controls;
}

function replaceMain(main) {
  const old = document.querySelector("main");
  const [before, focused] = [controlsOf(old), document.activeElement];
  const hadFocus = old.contains(focused);
  old.replaceWith(main);
  addCopyButtons();
  // If the focused control is gone, as Cancel is when a run ends, Tab goes on from the start of the answer.
  if (hadFocus) main.focus({ preventScroll: true });
  for (const [name, control] of controlsOf(main)) {
    const was = before.get(name);
    if (was?.matches("summary")) control.parentElement.open = was.parentElement.open;
    if (was?.matches("input, textarea")) control.value = was.value;
    if (was === focused) control.focus({ preventScroll: true });
  }
}

async function watchRun() {
  let shown = null;
  for (let pause = 300; document.querySelector("[data-in-progress]"); pause = Math.min(pause * 1.2, 5000)) {
    await new Promise((wake) => setTimeout(wake, pause));
    const page = await fetch(location.href).then((reply) => reply.ok && reply.text(), () => null);
    if (!page || page === shown) continue;
    shown = page;
    replaceMain(new DOMParser().parseFromString(page, "text/html").querySelector("main"));
  }
}

addCopyButtons();
watchRun();
