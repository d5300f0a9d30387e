// Ask: edit a request, and see its answer, the part to blame and the curl line.
import { loadQueries } from "./catalog.js";
import { failure, latest, needsToken, post } from "./daemon.js";
import { clearChoice, code, counted, find, make, offer, prose, terms } from "./dom.js";
import { compact, pretty } from "./json.js";
import { blamed } from "./marks.js";
import { outcome, verdictView } from "./verdict.js";

/** @typedef {import("./catalog.js").Query} Query */
/** @typedef {import("./daemon.js").Answer} Answer */
/** @typedef {{answer: Answer, text: string}} Reply */

const picker = find("#query", HTMLSelectElement);
const examples = find("#examples", HTMLElement);
const editor = find("#request", HTMLTextAreaElement);
const curl = find("#curl", HTMLElement);
const copied = find("#copied", HTMLElement);
const verdict = find("#verdict", HTMLElement);

/** @type {Query[]} */
let queries = [];
const chosen = () => queries.filter(({ name }) => name === picker.value)[0];

/** How many characters fit on a line of the editor, or of the answer beside it. */
const lineWidth = () => Math.floor((editor.clientWidth - 32) / 8);

/**
 * What to send. A file in base64 can go only as a line of a batch.
 * @param {Query} query
 */
function message(query) {
  if (!query.takesFile) return { path: `v1/${query.name}`, body: editor.value };
  return { path: "v1/batch", body: `{"query":"${query.name}","request":${editor.value.replaceAll("\n", " ")}}` };
}

/**
 * One word for a POSIX shell.
 * @param {string} text
 */
const quoted = (text) => (/^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** @param {Query} query */
function curlLine(query) {
  const { path, body } = message(query);
  const words = ["curl -sS", quoted(new URL(path, location.href).href)];
  if (needsToken()) words.push('-H "Authorization: Bearer $TOKEN"');
  if (query.givesFile) words.push("--fail -o array.npy");
  // With -d, a body that starts with @ would name a file to send.
  return [...words, "--data-raw", quoted(compact(body))].join(" ");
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

/** @param {AbortSignal} signal @returns {Promise<Reply>} */
async function load(signal) {
  const query = chosen();
  const { path, body } = message(query);
  const response = await post(path, body, signal);
  if (query.givesFile && response.ok) return arrayReply(response);
  const text = await response.text();
  const answer = JSON.parse(text);
  if (query.takesFile) answer.pointer &&= answer.pointer.replace(/^\/request/, "");
  return { answer, text: pretty(text, lineWidth()) };
}

/**
 * Brings all that follows from the request up to date.
 * @param {Answer} answer
 */
function showRequest(answer = { ok: true }) {
  const text = editor.value;
  let end = 0;
  const parts = blamed(chosen().name, text, answer).flatMap((range) => {
    const before = text.slice(end, range[0]);
    end = range[1];
    return [before, make("mark", { class: outcome(answer) }, text.slice(...range))];
  });
  find("#marks", HTMLElement).replaceChildren(...parts, `${text.slice(end)}\n`);
  editor.setAttribute("aria-invalid", String(answer.status === 400));
  curl.textContent = curlLine(chosen());
}

/** @param {Reply} reply */
function show({ answer, text }) {
  verdict.replaceChildren(verdictView(answer));
  find("#answer", HTMLElement).textContent = text;
  showRequest(answer);
}

const update = latest(verdict, load, show, (answer) => show({ answer, text: "" }));

function requestChanged() {
  copied.textContent = "";
  showRequest();
  update();
}

/** @param {object} request */
function useExample(request) {
  editor.value = pretty(JSON.stringify(request), lineWidth());
  requestChanged();
}

function queryChanged() {
  const query = chosen();
  find("#summary", HTMLElement).replaceChildren(...prose(query.summary));
  find("#fields", HTMLElement).replaceChildren(...terms(query.fields.map(({ name, required, description }) => [
    code(name),
    make("span", {}, required ? "Required. " : "", ...prose(description)),
  ])));
  offer(examples, query.examples.map(({ summary, value }) => [summary, () => useExample(value)]))[0].click();
}

/** @param {Query[]} all */
function start(all) {
  queries = all;
  picker.replaceChildren();
  for (const group of new Set(all.map((query) => query.group))) {
    const members = all.filter((query) => query.group === group);
    picker.append(make("optgroup", { label: group }, ...members.map(({ name }) => new Option(name))));
  }
  picker.value = "match";
  queryChanged();
}

picker.addEventListener("change", queryChanged);
editor.addEventListener("input", () => {
  clearChoice(examples);
  requestChanged();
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

export function refresh() {
  if (queries.length) update();
  else loadQueries().then(start, (error) => verdict.replaceChildren(verdictView(failure(error))));
}
