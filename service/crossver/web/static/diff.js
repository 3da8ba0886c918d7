// Adds a button that copies the diff's Markdown. Without it, the link opens the same text.
"use strict";

const markdownLink = document.querySelector("#markdown");
if (markdownLink && location.protocol !== "file:") {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy as Markdown" });
  button.addEventListener("click", async () => {
    try {
      const reply = await fetch(markdownLink.href);
      if (!reply.ok) throw new Error(reply.statusText);
      await navigator.clipboard.writeText(await reply.text());
      button.textContent = "Copied";
    } catch {
      // A browser gives the clipboard only to https and to localhost.
      markdownLink.click();
    }
  });
  markdownLink.after(" ", button);
}
