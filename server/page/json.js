// JSON as text. Parsing and printing it again would turn 2.0 into 2 and round large integers, and both matter here.

/**
 * A value and its place in the text. A member of an object starts at `keyStart`.
 * @typedef {{start: number, end: number, key?: string, keyStart?: number, children: Span[]}} Span
 */

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

/** @param {string} text */
export function isJson(text) {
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
