// Ask: edit a request, and see its answer, the part to blame and the curl line.
import { amend, go, keep, recall } from "./address.js";
import { loadQueries } from "./catalog.js";
import { latest, needsToken, post, read } from "./daemon.js";
import { code, counted, find, make, markChoice, offer, prose, terms } from "./dom.js";
import { compact, pretty } from "./json.js";
import { blamed } from "./marks.js";
import { outcome, verdictView } from "./verdict.js";

/** @typedef {import("./catalog.js").Query} Query */
/** @typedef {import("./daemon.js").Answer} Answer */
/** @typedef {import("./daemon.js").Job} Job */
/** @typedef {{answer: Answer, text: string}} Reply */

const FIRST_QUERY = "match";

const picker = find("#query", HTMLSelectElement);
const examples = find("#examples", HTMLElement);
const editor = find("#request", HTMLTextAreaElement);
const curl = find("#curl", HTMLElement);
const copied = find("#copied", HTMLElement);
const verdict = find("#verdict", HTMLElement);

/** @type {Query[]} */
let queries = [];

/**
 * What the address gave, until the queries are there to put it in the controls.
 * @type {import("./address.js").Values | undefined}
 */
let opening;

/** @type {Query | undefined} */
let shownQuery;

/** How many characters fit on a line of the editor, or of the answer beside it. */
const lineWidth = () => Math.floor((editor.clientWidth - 32) / 8);

/** @param {Query} query */
const pathOf = (query) => `v1/${query.name}`;

/** @param {{value: object}} example */
const exampleText = ({ value }) => pretty(JSON.stringify(value), lineWidth());

/**
 * One word for a POSIX shell.
 * @param {string} text
 */
const quoted = (text) => (/^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** @param {Query} query */
function curlLine(query) {
  const words = ["curl -sS", quoted(new URL(pathOf(query), location.href).href)];
  if (needsToken()) words.push('-H "Authorization: Bearer $TOKEN"');
  if (query.givesFile) words.push("--fail -o array.npy");
  // With -d, a body that starts with @ would name a file to send.
  return [...words, "--data-raw", quoted(compact(editor.value))].join(" ");
}

/**
 * Reads no more than the start of a .npy file, which may be huge.
 * @param {Response} response
 * @returns {Promise<Reply>}
 */
async function arrayReply(response) {
  const reader = response.body?.getReader();
  let head = "";
  while (reader && !head.includes("}")) {
    const { value } = await reader.read();
    if (!value) break;
    head += new TextDecoder().decode(value.subarray(0, 4096));
  }
  await reader?.cancel();
  const size = response.headers.get("Content-Length");
  const file = size ? `A .npy file of ${counted(Number(size), "byte")}` : "A .npy file";
  const reason = `${file}, which the curl line saves. Its header:`;
  return { answer: { ok: true, reason }, text: /\{'descr'.*?\}/.exec(head)?.[0] ?? "" };
}

/** @param {import("./catalog.js").Field[]} fields @param {boolean} [markRequired] */
const fieldsView = (fields, markRequired) => terms(fields.map(({ name, required, description }) => [
  code(name),
  make("span", {}, required && markRequired ? "Required. " : "", ...prose(description)),
]));

/** @param {Query | undefined} query */
function showQuery(query) {
  shownQuery = query;
  find("#summary", HTMLElement).replaceChildren(...prose(query?.summary ?? ""));
  find("#fields", HTMLElement).replaceChildren(...fieldsView(query?.fields ?? [], true));
  offer(examples, (query?.examples ?? []).map((example) => {
    return [example.summary, () => go({ query: picker.value, request: exampleText(example) })];
  }));
}

/**
 * Brings all that follows from the request up to date.
 * @param {Answer} answer
 */
function showRequest(answer = { ok: true }) {
  const text = editor.value;
  let end = 0;
  const parts = blamed(picker.value, text, answer).flatMap((range) => {
    const before = text.slice(end, range[0]);
    end = range[1];
    return [before, make("mark", { class: outcome(answer) }, text.slice(...range))];
  });
  find("#marks", HTMLElement).replaceChildren(...parts, `${text.slice(end)}\n`);
  editor.setAttribute("aria-invalid", String(answer.status === 400));
  curl.textContent = shownQuery ? curlLine(shownQuery) : "";
  const written = compact(text);
  markChoice(examples, shownQuery?.examples.findIndex(({ value }) => JSON.stringify(value) === written) ?? -1);
}

/** Each query keeps what was last typed for it. */
function requestChanged() {
  const values = { query: picker.value, request: editor.value };
  keep(`ask/${values.query}`, values);
  if (shownQuery) amend("ask", values);
  copied.textContent = "";
  showRequest();
}

/** @param {import("./address.js").Values} values */
function setControls({ query: name = FIRST_QUERY, request }) {
  const query = queries.find((one) => one.name === name);
  picker.value = name;
  if (query !== shownQuery) showQuery(query);
  editor.value = request ?? recall(`ask/${name}`).request ?? (query ? exampleText(query.examples[0]) : "");
  requestChanged();
}

/** @param {Query[]} all */
function listQueries(all) {
  queries = all;
  picker.replaceChildren(...[...new Set(all.map((query) => query.group))].map((group) => {
    const members = all.filter((query) => query.group === group);
    return make("optgroup", { label: group }, ...members.map(({ name }) => new Option(name)));
  }));
}

/** @param {Job} job @returns {Promise<Reply>} */
async function load(job) {
  if (!queries.length) listQueries(await loadQueries(job));
  if (opening) setControls(opening);
  opening = undefined;
  const query = shownQuery;
  if (!query) throw new Error("The address names a query that this daemon does not have. Choose one.");
  const response = await post(pathOf(query), editor.value, job);
  if (query.givesFile && response.ok) return arrayReply(response);
  const { answer, text } = await read(response);
  // A saved interface is a result, and has no `ok`.
  return { answer: response.ok ? { ok: true, ...answer } : answer, text: pretty(compact(text), lineWidth()) };
}

/** @param {Reply} reply */
function show({ answer, text }) {
  verdict.replaceChildren(verdictView(answer));
  find("#answer", HTMLElement).textContent = text;
  const explained = Object.keys(text && !shownQuery?.givesFile ? answer : {}).flatMap((name) => {
    return shownQuery?.answerFields.find((field) => field.name === name) ?? [];
  });
  find("#answer-fields", HTMLElement).replaceChildren(...fieldsView(explained));
  showRequest(answer);
}

export const refresh = latest(verdict, load, show, (answer) => show({ answer, text: "" }));

/** @param {import("./address.js").Values} values */
export function open(values) {
  opening = values;
  refresh();
}

picker.addEventListener("change", () => go({ query: picker.value }));
editor.addEventListener("input", () => {
  requestChanged();
  refresh();
});
find("#copy", HTMLElement).addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(curl.textContent ?? "");
    copied.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only over HTTPS and on localhost.
    getSelection()?.selectAllChildren(curl);
    copied.textContent = "Selected; press Ctrl+C or ⌘C";
  }
});
