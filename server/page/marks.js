// Finding the part of a request's text that an answer blames. Where that is unsure, the mark is wider, never elsewhere.
import { spans } from "./json.js";

/** @typedef {import("./daemon.js").Answer} Answer */
/** @typedef {import("./json.js").Span} Span */
/**
 * From `start` up to `end`.
 * @typedef {[start: number, end: number]} Range
 */

/** Which of a type's bracketed arguments each field of its object form is. */
const ARGUMENTS = new Map([["element", 0], ["rest", 0], ["key", 0], ["value", 1]]);
const WRAPPER = /^(list|optional|future|await|rref|state|sequence|dict|tuple)$/i;

/**
 * The pointers into the request that an answer blames.
 * @param {string} query
 * @param {Answer} answer
 * @returns {string[]}
 */
function pointers(query, answer) {
  if (answer.ok === true) return [];
  /** @type {Answer[]} */
  const results = answer.results ?? [];
  if (results.length) {
    return results.flatMap((result, index) => {
      if (result.ok) return [];
      const inner = pointers("", result.answer).map((pointer) => `/checks/${index}/request${pointer}`);
      return inner.length ? inner : [`/checks/${index}`];
    });
  }
  /** @type {Answer[]} */
  const findings = answer.breaks ? [...answer.breaks, ...answer.unchecked] : answer.overloads ?? [answer];
  const paths = findings.flatMap((finding) => finding.paths ?? (finding.pointer || finding.path || []));
  return query === "compat" && answer.breaks ? paths.flatMap((path) => [`/old${path}`, `/new${path}`]) : paths;
}

/**
 * Splits `Name[a, b]` or `Name[a, b]{...}`. Any other form, such as a union or one with quotes, gives undefined.
 * @param {string} text
 * @param {Range} range
 */
function application(text, [start, end]) {
  const [, name, inside] = /^([\w.]+)\[([^"'\\]*)\](?:\{[^{}|]*\})?$/.exec(text.slice(start, end)) ?? [];
  if (!name) return undefined;
  /** @type {Range[]} */
  const parts = [];
  let from = start + name.length + 1;
  let depth = 0;
  for (const { 0: sign, index = 0 } of `${inside},`.matchAll(/[[\](){},]/g)) {
    if (sign !== ",") depth += "[({".includes(sign) ? 1 : -1;
    if (depth < 0) return undefined;
    if (sign !== "," || depth) continue;
    const to = start + name.length + 1 + index;
    const part = text.slice(from, to);
    parts.push([to - part.trimStart().length, from + part.trimEnd().length]);
    from = to + 1;
  }
  return { name, parts };
}

/**
 * Follows a path into a type or a signature that is written as a string.
 * @param {string} text
 * @param {Range} range
 * @param {string[]} steps
 * @returns {Range}
 */
function withinString(text, range, [step, ...rest]) {
  if (step === "parameters") {
    const words = [...text.slice(...range).matchAll(/\w+/g)].filter(([word]) => word === rest[0]);
    const start = range[0] + (words[0]?.index ?? 0);
    return words.length === 1 ? [start, start + rest[0].length] : range;
  }
  const type = application(text, range);
  if (!type) return range;
  if (!WRAPPER.test(type.name)) {
    if (!/\d$|^any$/.test(type.name)) return range;
    if (step === "dtype") return [range[0], range[0] + type.name.length];
    const hasRun = type.parts.some((part) => /^(\*|\.\.\.)/.test(text.slice(...part)));
    return (step === "shape" && !hasRun && type.parts[Number(rest[0])]) || range;
  }
  const part = type.parts[step === "elements" ? Number(rest.shift()) : ARGUMENTS.get(step) ?? -1];
  return part ? withinString(text, part, rest) : range;
}

/**
 * The word at a column of a string's value.
 * @param {string} text
 * @param {Span} span
 * @param {number} column
 * @returns {Range}
 */
function atColumn(text, span, column) {
  const source = text.slice(span.start + 1, span.end - 1);
  const characters = source.match(/\\u[dD][89abAB]..\\u....|\\u....|\\.|[^]/gu) ?? [];
  const start = span.start + 1 + characters.slice(0, column - 1).join("").length;
  const word = /^[\w.]+/.exec(text.slice(start, span.end))?.[0] ?? characters[column - 1] ?? '"';
  return [start, start + word.length];
}

/**
 * Checks by name are also indexed by position, and an interface's list by name.
 * @param {string} text
 * @param {Span} span
 * @param {string} step
 */
function child(text, span, step) {
  const isIndex = /^\d+$/.test(step);
  if (text[span.start] === "{") {
    const member = span.children.find(({ key }) => key === step);
    return member ?? (isIndex && span.key === "checks" ? span.children[Number(step)] : undefined);
  }
  /** @param {Span} member */
  const isName = ({ key, start, end }) => key === "name" && JSON.parse(text.slice(start, end)) === step;
  return isIndex ? span.children[Number(step)] : span.children.find((item) => item.children.some(isName));
}

/** @param {string} text @param {Span} root @param {string} pointer @param {Answer} answer @returns {Range[]} */
function locate(text, root, pointer, answer) {
  const steps = pointer.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  let span = root;
  for (let next; steps.length && (next = child(text, span, steps[0])); steps.shift()) span = next;
  if (text[span.start] === '"' && answer.column) return [atColumn(text, span, answer.column)];
  if (text[span.start] === '"' && steps.length) return [withinString(text, [span.start + 1, span.end - 1], steps)];
  if (span === root || (steps.length && answer.breaks)) return [];
  return [[answer.detail?.startsWith("unknown field") ? span.keyStart ?? span.start : span.start, span.end]];
}

/**
 * A fault in the JSON itself has its place only in words.
 * @param {string} text
 * @param {string} detail
 * @returns {Range[]}
 */
function atSyntaxError(text, detail) {
  const [, line, column] = /^the (?:request|file) .*? at line (\d+), column (\d+)/.exec(detail)?.map(Number) ?? [];
  const lines = text.split("\n");
  if (!line || line > lines.length) return [];
  const before = [...lines.slice(0, line - 1), [...lines[line - 1]].slice(0, column).join("")].join("\n").trimEnd();
  const last = /\w{1,80}$|"\w*"$|[^]$/u.exec(before.slice(-82))?.[0] ?? "";
  return [[before.length - last.length, before.length]];
}

/**
 * The ranges to mark, in order and apart.
 * @param {string} query
 * @param {string} text
 * @param {Answer} answer
 */
export function blamed(query, text, answer) {
  const root = spans(text);
  const ranges = atSyntaxError(text, answer.detail ?? "");
  if (root) ranges.push(...pointers(query, answer).flatMap((pointer) => locate(text, root, pointer, answer)));
  ranges.sort((one, other) => one[0] - other[0] || other[1] - one[1]);
  let reached = 0;
  return ranges.filter(([start, end]) => {
    if (start < reached || end <= start) return false;
    reached = end;
    return true;
  });
}
