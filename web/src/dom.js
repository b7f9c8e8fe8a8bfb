// Finding and making elements. Text only ever enters the page as text nodes.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`The page has no #${id}.`);
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** Shows an error to the user, unless it only says that a call was given up for a newer one. */
export function complain(/** @type {unknown} */ error) {
  if (error instanceof DOMException && error.name === "AbortError") return;
  const text = error instanceof Error ? error.message : String(error);
  const problem = byId("problem");
  Object.assign(problem, { hidden: false, textContent: text });
  problem.scrollIntoView({ block: "nearest" });
}

/**
 * An event handler that shows what goes wrong in it.
 * @template {unknown[]} Arguments
 * @param {(...values: Arguments) => unknown} action
 */
export function guarded(action) {
  return async (/** @type {Arguments} */ ...values) => {
    try {
      await action(...values);
    } catch (error) {
      complain(error);
    }
  };
}

/** @param {string} text @param {() => unknown} action @param {string} [about] Tells it from others of the same text. */
export function button(text, action, about) {
  return make(
    "button",
    { type: "button", onclick: guarded(action), ariaLabel: about ? `${text} ${about}` : null },
    text,
  );
}

/** @param {string[]} headings @param {(Node | string)[][]} rows */
export function table(headings, rows) {
  const head = make("tr", {}, ...headings.map((heading) => make("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell))));
  return make("div", { className: "scroll" }, make("table", {}, make("thead", {}, head), make("tbody", {}, ...body)));
}

/** Resolves to whether the dialog's form was sent, rather than cancelled. @returns {Promise<boolean>} */
export function ask(/** @type {string} */ id) {
  const dialog = byId(id, HTMLDialogElement);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue !== ""), { once: true }),
  );
}

/** @param {Blob} content @param {string} name */
export function save(content, name) {
  const href = URL.createObjectURL(content);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let notices = 0;

/** Says something in the status line, until the function that this returns is called. */
export function announce(/** @type {string} */ text) {
  const mine = ++notices;
  byId("status").textContent = text;
  return () => {
    if (mine === notices) byId("status").textContent = "";
  };
}

/** Says for a moment that something is done. */
export function confirmDone(/** @type {string} */ text) {
  setTimeout(announce(text), 2500);
}
