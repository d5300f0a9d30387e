// The queries, with their fields and examples, from the daemon's OpenAPI document.

/**
 * @typedef {object} Query
 * @property {string} name
 * @property {string} group
 * @property {string} summary
 * @property {boolean} takesFile its examples hold the file in base64, as a line of a batch does
 * @property {boolean} givesFile
 * @property {{name: string, required: boolean, description: string}[]} fields
 * @property {{summary: string, value: object}[]} examples
 */

/** @param {any} contract @param {any} schema */
const resolved = (contract, schema) => contract.components.schemas[schema.$ref?.split("/").pop()] ?? schema;

/** @param {any} contract @param {string} name @returns {Query["fields"]} */
function fields(contract, name) {
  const request = resolved(contract, contract.components.schemas[`${name[0].toUpperCase()}${name.slice(1)}Request`]);
  return Object.entries(request.properties).map(([field, schema]) => {
    const { description = "", enum: choices } = Object.assign({}, resolved(contract, schema), schema);
    const among = choices ? `: \`${choices.join("`, `")}\`` : "";
    return { name: field, required: request.required?.includes(field), description: description + among };
  });
}

/** @returns {Promise<Query[]>} */
export async function loadQueries() {
  const contract = await (await fetch("openapi.json")).json();
  const { "/v1/batch": batch, ...paths } = contract.paths;
  const lines = Object.values(batch.post.requestBody.content["application/x-ndjson"].examples);
  return Object.values(paths).flatMap(({ post }) => {
    if (!post) return [];
    const name = post.operationId;
    const json = post.requestBody.content?.["application/json"];
    const inBatch = lines.filter(({ value }) => value.query === name);
    return {
      name,
      group: post.tags[0],
      summary: `${post.summary}. ${post.description}`,
      takesFile: !json,
      givesFile: !post.responses[200].content["application/json"],
      fields: fields(contract, name),
      examples: json ? Object.values(json.examples) : inBatch.map((line) => ({ ...line, value: line.value.request })),
    };
  });
}
