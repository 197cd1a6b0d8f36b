/** Requests to the server. */

/** @import { Status } from "./types.js" */

/** A request that failed. Its status is 0 if the server did not answer. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** GET `path`, or POST a file or JSON to it. @param {string} path @param {object} [body] */
export async function request(path, body) {
  const file = body instanceof Blob;
  const headers = { "content-type": file ? "application/octet-stream" : "application/json" };
  const sent = body && { method: "POST", headers, body: file ? body : JSON.stringify(body) };
  const response = await fetch(`api/${path}`, sent).catch(() => {
    throw new Refusal("the studio does not answer. Run `descant studio` again, and go on here.", 0);
  });
  if (response.ok) return response;
  const answer = await response
    .json()
    .catch(() => ({ error: "a bug, with details in the terminal." }));
  throw new Refusal(answer.error, response.status);
}

/** @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function call(path, body) {
  return (await request(path, body)).json();
}

/** @param {Record<string, string>} values */
export const query = (values) => `?${new URLSearchParams(values)}`;

/** Watch a task to its end. @param {Status} status @param {(status: Status) => void} show */
export async function follow(status, show) {
  for (show(status); status.state === "running"; show(status)) {
    status = await call(`tasks/${status.id}?wait=0.3`);
  }
  return status;
}
