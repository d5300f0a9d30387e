// JSON as text. Parsing and printing it again would turn 2.0 into 2 and round large integers, and both matter here.

/**
 * A value and its place in the text. A member of an object starts at `keyStart`.
 * @typedef {{start: number, end: number, key?: string, keyStart?: number, children: Span[]}} Span
 */

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

/** A number that JavaScript would change, kept as it was written. */
class Exact {
  /** @param {string} text */
  constructor(text) {
    this.written = text;
  }

  toString() {
    return this.written;
  }
}

/**
 * As JSON.parse, but a number such as 2.0 or 9007199254740993 is an object that prints as written.
 * @param {string} text
 */
export function parse(text) {
  if (!/[:,[]\s*-?(\d{16}|\d+(\.\d|[eE][\d+-]))/.test(text)) return JSON.parse(text);
  // No key of the daemon's has a NUL in it.
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) => {
    const isSafe = token[0] === '"' || (`${Number(token)}` === token && Math.abs(Number(token)) < 2 ** 53);
    return isSafe ? token : `{"\\u0000":"${token}"}`;
  });
  return JSON.parse(marked, (_, value) => (value?.["\0"] ? new Exact(value["\0"]) : value));
}

/** @param {unknown} value */
export const isContainer = (value) => value instanceof Object && !(value instanceof Exact);

/**
 * What `parse` gave, on one line.
 * @param {any} value
 * @returns {string}
 */
export function write(value) {
  if (!isContainer(value)) return typeof value === "string" ? JSON.stringify(value) : `${value}`;
  if (Array.isArray(value)) return `[${value.map(write).join(", ")}]`;
  return `{${Object.entries(value).map(([key, member]) => `${write(key)}: ${write(member)}`).join(", ")}}`;
}

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * Gives undefined unless the text is JSON.
 * @param {string} text
 * @returns {Span | undefined}
 */
export function spans(text) {
  if (!isJson(text)) return undefined;
  /** @type {Span[]} */
  const open = [{ start: 0, end: 0, children: [] }];
  /** @type {{key?: string, keyStart?: number}} */
  let member = {};
  for (const { 0: token, index: start = 0 } of text.matchAll(TOKEN)) {
    const parent = open[open.length - 1];
    if (token === "}" || token === "]") {
      parent.end = start + 1;
      open.pop();
    } else if (token === ":") {
      const [key] = parent.children.splice(-1);
      member = { key: JSON.parse(text.slice(key.start, key.end)), keyStart: key.start };
    } else if (token !== ",") {
      const span = { start, end: start + token.length, children: [], ...member };
      member = {};
      parent.children.push(span);
      if (token === "{" || token === "[") open.push(span);
    }
  }
  return open[0].children[0];
}

/**
 * Without the spaces between tokens. What is not JSON is left as it is.
 * @param {string} text
 */
export const compact = (text) => (isJson(text) ? (text.match(TOKEN) ?? []).join("") : text);

/** @param {string} token */
const spaced = (token) => (token === "," || token === ":" ? `${token} ` : token);

/**
 * One member a line, but a value stays on one line if it fits in `width`. The text must be compact.
 * @param {string} text
 * @param {number} width
 */
export function pretty(text, width) {
  /** @type {(span: Span, indent: string) => string} */
  const write = (span, indent) => {
    const key = span.key === undefined ? "" : `${JSON.stringify(span.key)}: `;
    const source = text.slice(span.start, span.end);
    if (!span.children.length) return indent + key + source;
    if (indent && source.length < width) {
      const line = indent + key + source.replace(TOKEN, spaced);
      if (line.length < width) return line;
    }
    const lines = span.children.map((child) => write(child, `${indent}  `));
    return `${indent}${key}${source[0]}\n${lines.join(",\n")}\n${indent}${source.at(-1)}`;
  };
  const root = spans(text);
  return root ? write(root, "") : text;
}
