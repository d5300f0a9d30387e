// The queries, with their fields and examples, from the daemon's OpenAPI document.
import { reach, read } from "./daemon.js";

/**
 * @typedef {object} Query
 * @property {string} name
 * @property {string} group
 * @property {string} summary
 * @property {boolean} givesFile
 * @property {Field[]} fields
 * @property {Field[]} answerFields those of a problem too
 * @property {{summary: string, value: object}[]} examples
 */
/** @typedef {{name: string, required: boolean, description: string}} Field */

/** @param {any} contract @param {any} schema */
const resolved = (contract, schema) => contract.components.schemas[schema.$ref?.split("/").pop()] ?? schema;

/**
 * A schema's own fields, and then those of the schemas that it is made of.
 * @param {any} contract
 * @param {any} schema
 * @returns {Field[]}
 */
function fields(contract, schema) {
  const { properties = {}, required = [], allOf = [], anyOf = [], oneOf = [] } = resolved(contract, schema);
  const own = Object.entries(properties).map(([name, field]) => {
    const { description = "", enum: choices } = Object.assign({}, resolved(contract, field), field);
    const among = choices ? `: \`${choices.join("`, `")}\`` : "";
    return { name, required: required.includes(name), description: description + among };
  });
  return [...own, ...[...allOf, ...anyOf, ...oneOf].flatMap((part) => fields(contract, part))];
}

/** @param {import("./daemon.js").Job} job @returns {Promise<Query[]>} */
export async function loadQueries({ signal }) {
  const { answer: contract } = await read(await reach("openapi.json", { signal }));
  const { "/v1/batch": batch, ...paths } = contract.paths;
  const { schemas } = contract.components;
  const lines = Object.values(batch.post.requestBody.content["application/x-ndjson"].examples);
  return Object.values(paths).flatMap(({ post }) => {
    if (!post) return [];
    const name = post.operationId;
    const json = post.requestBody.content?.["application/json"];
    const answer = post.responses[200].content["application/json"]?.schema;
    const inBatch = lines.filter(({ value }) => value.query === name);
    return {
      name,
      group: post.tags[0],
      summary: `${post.summary}. ${post.description}`,
      givesFile: !answer,
      fields: fields(contract, schemas[`${name[0].toUpperCase()}${name.slice(1)}Request`]),
      answerFields: fields(contract, { anyOf: [answer ?? {}, schemas.Problem] }),
      examples: json ? Object.values(json.examples) : inBatch.map((line) => ({ ...line, value: line.value.request })),
    };
  });
}
