// The service's stored datasets and jobs.

import { send } from "./api.js";
import { button, byId, guarded, make, save, table } from "./dom.js";
import { counted } from "./findings.js";

/** @import { Dataset, Job, Origin } from "./types.js" */

const POLL_MILLISECONDS = 1000;

const when = (/** @type {string} */ time) => new Date(time).toLocaleString();

/**
 * One page of a list of stored things.
 * @template {{ id: string, progress?: number }} Item
 */
class List {
  /** The cursor of each page on the way to this one. @type {number[]} */
  #cursors = [];
  #shown = "";

  /** @param {string} name @param {string[]} headings @param {(item: Item) => (Node | string)[]} cells */
  constructor(name, headings, cells) {
    this.name = name;
    this.headings = headings;
    this.cells = cells;
  }

  async refresh() {
    const cursor = this.#cursors.length > 0 ? `&cursor=${this.#cursors.at(-1)}` : "";
    /** @type {{ items: Item[], next: number | null }} */
    const { items, next } = await (await send(`${this.name}?limit=10${cursor}`)).json();
    // The table is made anew only if more than progress has changed, so that a button keeps the keyboard's focus.
    const shown = JSON.stringify([cursor, next, items.map((item) => ({ ...item, progress: 0 }))]);
    if (shown !== this.#shown) {
      const rows =
        items.length > 0 ? table(this.headings, items.map(this.cells)) : make("p", { className: "quiet" }, "None.");
      byId(this.name).replaceChildren(rows, make("div", { className: "row" }, ...this.#pagers(next)));
    }
    this.#shown = shown;
    for (const { id, progress = 0 } of items) {
      document.getElementById(`progress-${id}`)?.setAttribute("value", String(progress));
    }
  }

  /** @param {Item} item @param {string} about */
  deleter({ id }, about) {
    const remove = async () => {
      if (!confirm(`Delete ${about}, for everyone who uses this service?`)) return;
      await send(`${this.name}/${id}`, { method: "DELETE" });
      await this.refresh();
    };
    return button("Delete", remove, about);
  }

  #pagers(/** @type {number | null} */ next) {
    const turn = (/** @type {number[]} */ cursors) => () => {
      this.#cursors = cursors;
      return this.refresh();
    };
    return [
      ...(this.#cursors.length > 0 ? [button("Newer", turn(this.#cursors.slice(0, -1)), this.name)] : []),
      ...(next === null ? [] : [button("Older", turn([...this.#cursors, next]), this.name)]),
    ];
  }
}

export class Stored {
  #panel = byId("stored", HTMLDetailsElement);
  #timer = 0;

  constructor(/** @type {(origin: Origin) => unknown} */ open) {
    /** @type {List<Dataset>} */
    this.datasets = new List("datasets", ["title", "id", "size", "stored", ""], (dataset) => {
      const { id, title, points, created } = dataset;
      const name = title ?? `dataset ${id.slice(0, 12)}`;
      const actions = [
        button("Open", () => open({ name, files: [], dataset: id }), name),
        this.datasets.deleter(dataset, name),
      ];
      return [
        title ?? "",
        make("code", { title: id }, id.slice(0, 12)),
        counted(points, "row"),
        when(created),
        make("span", {}, ...actions),
      ];
    });
    /** @type {List<Job>} */
    this.jobs = new List("jobs", ["job", "status", "progress", "accepted", ""], (job) => this.#jobCells(job));
    this.#panel.ontoggle = guarded(() => this.#poll());
  }

  /** Opens the lists, as they are now. */
  async show() {
    this.#panel.open = true;
    await this.#poll();
    this.#panel.scrollIntoView({ block: "nearest" });
  }

  /** Goes on while the lists are open, until a call fails. */
  async #poll() {
    if (!this.#panel.open) return;
    if (!document.hidden) await Promise.all([this.datasets.refresh(), this.jobs.refresh()]);
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(
      guarded(() => this.#poll()),
      POLL_MILLISECONDS,
    );
  }

  #jobCells(/** @type {Job} */ job) {
    const { id, kind, format, status, error, created } = job;
    const about = `the ${kind} job of ${when(created)}`;
    const cancel = () => send(`jobs/${id}/cancel`, { method: "POST" }).then(() => this.jobs.refresh());
    const download = async () =>
      save(await (await send(`jobs/${id}/result`)).blob(), `${kind}-${id.slice(0, 8)}.${format}`);
    const active = status === "queued" || status === "running";
    const actions = [
      ...(status === "done" ? [button("Download", download, about)] : []),
      active ? button("Cancel", cancel, about) : this.jobs.deleter(job, about),
    ];
    const progress = active ? make("progress", { id: `progress-${id}`, ariaLabel: `Progress of ${about}` }) : "";
    return [
      kind,
      status === "failed" ? `failed: ${error?.detail}` : status,
      progress,
      when(created),
      make("span", {}, ...actions),
    ];
  }
}
