// The ways in: dropping, choosing and pasting, and the example.

import { ask, byId, guarded } from "./dom.js";
import { example } from "./example.js";

/** @import { Origin } from "./types.js" */

/** A file that exists only in the page. @param {File} file @returns {Origin} */
export function made(file) {
  return { name: file.name, files: [file], made: true };
}

export function watchSources(/** @type {(origin: Origin) => unknown} */ open) {
  const openFiles = guarded((/** @type {FileList | null | undefined} */ list) => {
    // A drop has no order of its own, and drift is judged in the order of the scans.
    const files = [...(list ?? [])].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    const name = files.length > 1 ? `${files.length} scans, ${files[0].name} to ${files.at(-1)?.name}` : files[0]?.name;
    return files.length > 0 && open({ name, files });
  });
  const openText = guarded((/** @type {string} */ text) => open(made(new File([text.trimEnd(), "\n"], "pasted.txt"))));

  const input = byId("files", HTMLInputElement);
  byId("choose").onclick = () => input.click();
  input.onchange = () => {
    openFiles(input.files);
    input.value = "";
  };
  byId("example").onclick = guarded(() => open(made(example())));
  byId("paste").onclick = async () =>
    (await ask("paste-dialog")) && openText(byId("pasted", HTMLTextAreaElement).value);

  document.addEventListener("paste", ({ target, clipboardData }) => {
    if (target instanceof Element && target.closest("dialog, input[type=number]")) return;
    const text = clipboardData?.getData("text/plain") ?? "";
    if (text.trim().includes("\n")) openText(text);
    else openFiles(clipboardData?.files);
  });
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") openFiles(event.dataTransfer.files);
    });
  }
}
