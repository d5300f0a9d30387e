// Asking about files by sending only the ranges that the daemon wants, as docs/reference/api.md describes.
import { post, read } from "./daemon.js";
import { bytesText } from "./dom.js";

/** @typedef {import("./daemon.js").Job} Job */
/** @typedef {import("./files.js").Choice["files"]} Files */
/** @typedef {{range: [start: number, end: number], bytes: Uint8Array}} Piece */

const NEEDS_RANGES = 202;

/**
 * What has been read of each file, for all questions about it.
 * @type {WeakMap<File, Piece[]>}
 */
const held = new WeakMap();

/** @param {File | undefined} file */
const piecesOf = (file) => (file && held.get(file)) ?? [];

/** @param {File} file */
const changed = (file) => new Error(`${file.name} has changed or gone since it was chosen. Choose it again.`);

/** @param {File} file @param {Piece["range"]} range @returns {Promise<Piece>} */
async function readPiece(file, range) {
  const buffer = await file.slice(...range).arrayBuffer().catch(() => undefined);
  if (buffer?.byteLength !== range[1] - range[0]) throw changed(file);
  return { range, bytes: new Uint8Array(buffer) };
}

/**
 * Throws unless the file still has what was read. Chromium refuses to read a file that has changed, but Firefox gives
 * its new bytes under its old size.
 * @param {File | undefined} file
 */
async function confirm(file) {
  if (!file) return;
  await Promise.all(piecesOf(file).map(async ({ range, bytes }) => {
    const now = (await readPiece(file, range)).bytes;
    for (let at = 0; at < now.length; at++) if (now[at] !== bytes[at]) throw changed(file);
  }));
}

/** @param {object} request @param {Files} files */
function formOf(request, files) {
  const listing = Object.fromEntries([...files].map(([path, file]) => {
    return [path, { size: file?.size ?? 0, ranges: piecesOf(file).map(({ range }) => range) }];
  }));
  const pieces = Object.keys(listing).flatMap((path) => piecesOf(files.get(path)));
  const form = new FormData();
  form.set("request", JSON.stringify(request));
  form.set("listing", JSON.stringify(listing));
  form.set("bytes", new Blob(pieces.map(({ bytes }) => bytes)));
  return form;
}

/** @param {Files} files */
function progressText(files) {
  const all = [...files.values()];
  const read = all.flatMap(piecesOf).reduce((sum, { bytes }) => sum + bytes.length, 0);
  const size = all.reduce((sum, file) => sum + (file?.size ?? 0), 0);
  return `Read ${bytesText(read)} of ${bytesText(size)}. Only the headers are needed.`;
}

/** @param {string} query @param {object} request @param {Files} files @param {Job} job */
async function converse(query, request, files, job) {
  job.signal.throwIfAborted();
  await Promise.all([...files.values()].map(confirm));
  for (;;) {
    const response = await post(`v1/${query}`, formOf(request, files), job);
    const { answer } = await read(response);
    if (response.status !== NEEDS_RANGES) return answer;
    await Promise.all(Object.entries(answer.ranges).map(async ([path, ranges]) => {
      const file = /** @type {File} */ (files.get(path));
      const pieces = await Promise.all(ranges.map((/** @type {Piece["range"]} */ range) => readPiece(file, range)));
      held.set(file, [...piecesOf(file), ...pieces]);
    }));
  }
}

/** @type {Promise<unknown>} */
let turn = Promise.resolve();

/**
 * Questions take turns, so that each starts with the ranges that the last one needed.
 * @param {string} query
 * @param {object} request
 * @param {Files} files
 * @param {Job} job
 */
export function askAbout(query, request, files, job) {
  job.progress = () => progressText(files);
  const answer = turn.then(() => converse(query, request, files, job));
  turn = answer.catch(() => {});
  return answer;
}
