// Calls to the service.

import { ask, byId } from "./dom.js";

/** @import { Call } from "./types.js" */

const KEY = "quietbeam-key";
const parser = new Worker(new URL("worker.js", import.meta.url), { type: "module" });

/** A refusal by the service. */
export class Problem extends Error {
  constructor(/** @type {{ detail: string, code?: string, field?: string }} */ { detail, code, field }) {
    super(detail);
    this.code = code;
    this.field = field;
  }
}

/** Calls that are refused together share one question. @type {Promise<boolean> | undefined} */
let asking;

async function askForKey() {
  const refused = sessionStorage.getItem(KEY) !== null;
  byId("key-reason").textContent = refused ? "The service did not accept that key." : "This service needs a key.";
  const [given, input] = [await ask("key-dialog"), byId("key", HTMLInputElement)];
  if (given) sessionStorage.setItem(KEY, input.value.trim());
  [input.value, asking] = ["", undefined];
  return given;
}

/**
 * Resolves only to a success. Asks for a key if one is needed.
 * @param {string} path Relative to /v1/.
 * @param {RequestInit} [init]
 * @returns {Promise<Response>}
 */
export async function send(path, init = {}) {
  const [key, headers] = [sessionStorage.getItem(KEY), new Headers(init.headers)];
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const response = await fetch(`v1/${path}`, { ...init, headers }).catch((error) => {
    if (init.signal?.aborted) throw error;
    throw new Error("The service cannot be reached, or the file has changed since you chose it.");
  });
  if (response.ok) return response;
  if (response.status === 401 && (await (asking ??= askForKey()))) return send(path, init);
  throw new Problem(await response.json().catch(() => ({ detail: `The service answered ${response.status}.` })));
}

/** @param {Call} call @param {RequestInit} [init] */
export function post({ job, files, options, fields = [] }, init = {}) {
  const form = new FormData();
  files.forEach((file) => form.append("file", file));
  fields.forEach(([name, value]) => form.append(name, value));
  const body = files.length + fields.length > 0 ? form : "{}";
  return send(job + query(options), { ...init, method: "POST", body });
}

/**
 * A job's JSON reply, with its arrays of numbers as Float64Arrays.
 * @template Reply
 * @param {Response} response
 * @returns {Promise<Reply>}
 */
export async function parse(response) {
  const [bytes, { port1, port2 }] = [await response.arrayBuffer(), new MessageChannel()];
  parser.postMessage(bytes, [bytes, port2]);
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.reply));
  });
}

/** @param {Call} call @param {Call["options"]} options @returns {Call} */
export function withOptions(call, ...options) {
  return { ...call, options: [...call.options, ...options] };
}

function query(/** @type {Call["options"]} */ options) {
  const readable = new URLSearchParams(options).toString().replaceAll("%3A", ":").replaceAll("%2C", ",");
  return readable && `?${readable}`;
}

/** The command that makes the same call, from the folder that holds its files. The key stays out of it. */
export function curlLine(/** @type {Call} */ { job, files, options }) {
  const quoted = (/** @type {string} */ word) => `'${word.replaceAll("'", `'\\''`)}'`;
  // Inside double quotes, curl takes commas and semicolons for part of the name.
  const part = (/** @type {File} */ file) => `-F ${quoted(`file=@"./${file.name.replace(/["\\]/g, "\\$&")}"`)}`;
  const body =
    files.length > 1 ? files.map(part) : [`--data-binary ${quoted(files[0] ? `@./${files[0].name}` : "{}")}`];
  const key = sessionStorage.getItem(KEY) ? ['-H "Authorization: Bearer $QUIETBEAM_API_KEY"'] : [];
  return ["curl", ...key, ...body, quoted(new URL(`v1/${job}${query(options)}`, document.baseURI).href)].join(" ");
}
