// The files that were chosen or dropped, as one model. Nothing here reads them.

/**
 * `files` has each by its path, and a folder's path ends in "/". `path` is the one to ask about.
 * @typedef {{path: string, files: Map<string, File | undefined>}} Choice
 */
/** @typedef {[path: string, file: File | undefined]} Item */

/** The folder that several things are put in, if they were chosen together. */
const TOGETHER = "chosen";

/** @param {Item[]} items */
const topNames = (items) => [...new Set(items.map(([path]) => path.split("/")[0]))];

/** @param {Choice} choice @param {string} folder @returns {Choice} */
export const within = ({ path, files }, folder) => ({
  path: `${folder}/${path}`,
  files: new Map([...files].map(([inner, file]) => [`${folder}/${inner}`, file])),
});

/**
 * Several files are one model, as shards with their index are.
 * @param {Item[]} items
 * @returns {Choice | undefined}
 */
function choiceOf(items) {
  const [path, ...others] = topNames(items);
  if (!path) return undefined;
  const choice = { path, files: new Map(items) };
  return others.length ? { ...within(choice, TOGETHER), path: TOGETHER } : choice;
}

/**
 * Each by itself, if just two things were chosen together; otherwise none.
 * @param {Choice} choice
 */
export function halves({ files }) {
  /** @type {Item[]} */
  const items = [...files].map(([path, file]) => [path.slice(TOGETHER.length + 1), file]);
  const names = topNames(items);
  if (topNames([...files])[0] !== TOGETHER || names.length !== 2) return [];
  return names.map((name) => choiceOf(items.filter(([path]) => path.split("/")[0] === name)));
}

/** @param {Iterable<File>} files */
export const chosen = (files) => choiceOf([...files].map((file) => [file.webkitRelativePath || file.name, file]));

/** @param {FileSystemDirectoryEntry} folder */
async function entriesIn(folder) {
  const reader = folder.createReader();
  /** @type {FileSystemEntry[]} */
  const all = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return all;
    all.push(...some);
  }
}

/** @param {FileSystemEntry} entry @param {string} path @returns {Promise<Item[]>} */
async function itemsUnder(entry, path) {
  if (entry.isFile) {
    return [[path, await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle))]];
  }
  const entries = await entriesIn(/** @type {FileSystemDirectoryEntry} */ (entry));
  const inner = await Promise.all(entries.map((one) => itemsUnder(one, `${path}/${one.name}`)));
  return [[`${path}/`, undefined], ...inner.flat()];
}

/**
 * To be called while the drop's event lasts.
 * @param {DataTransfer} transfer
 */
export async function dropped(transfer) {
  const items = [...transfer.items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) return itemsUnder(entry, entry.name);
    const file = item.getAsFile();
    return /** @type {Item[]} */ (file ? [[file.name, file]] : []);
  });
  return choiceOf((await Promise.all(items)).flat());
}
