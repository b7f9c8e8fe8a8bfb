// Parses a reply away from the page, which a long scan's would stall for a second.

/**
 * Turns arrays of numbers into typed ones, with NaN for null. Their buffers pass to the page without a copy.
 * @param {unknown} value
 * @param {ArrayBuffer[]} buffers
 * @returns {unknown}
 */
function typed(value, buffers) {
  if (value === null || typeof value !== "object") return value;
  if (!Array.isArray(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, typed(item, buffers)]));
  }
  if (value.length === 0 || !value.every((item) => item === null || typeof item === "number")) {
    return value.map((item) => typed(item, buffers));
  }
  const numbers = new Float64Array(value.length);
  value.forEach((item, index) => (numbers[index] = item ?? NaN));
  buffers.push(numbers.buffer);
  return numbers;
}

addEventListener("message", (/** @type {MessageEvent<ArrayBuffer>} */ { data, ports }) => {
  /** @type {ArrayBuffer[]} */
  const buffers = [];
  try {
    ports[0].postMessage({ reply: typed(JSON.parse(new TextDecoder().decode(data)), buffers) }, buffers);
  } catch (error) {
    ports[0].postMessage({ error: `The reply cannot be read: ${error}` });
  }
});
