/** Requests to the server, and whether it can be reached. */

/** @import { Status } from "./types.js" */

import { state, update } from "./store.js";

/** No answer, a missing token, and a server that was started again in another folder. */
const UNREACHABLE = [0, 401, 412];

/** A request that failed. Its status is 0 if the server did not answer. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Whether `error` says nothing of the request, and will pass when the server is back. @param {unknown} error */
export const isUnreachable = (error) =>
  error instanceof Refusal && UNREACHABLE.includes(error.status);

/** Keep the token that the address brings, for this origin's other tabs too, and take it out of the address. */
export function takeToken() {
  const token = new URLSearchParams(location.search).get("token");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** @param {number} status @param {string} cause */
function refusal(status, cause) {
  const { folder } = state.catalog;
  const command = `descant studio "${folder}" --port ${location.port}`;
  const advice = status === 412 ? `Stop it, and run: ${command}` : `Run: ${command}`;
  const error = new Refusal(cause, status);
  if (!isUnreachable(error)) update({ unreachable: "" });
  else update({ unreachable: folder && status !== 401 ? `${cause} ${advice}` : cause });
  return error;
}

/** GET `path`, or POST a file or JSON to it. @param {string} path @param {object} [body] */
export async function request(path, body) {
  const file = body instanceof Blob;
  const headers = {
    "content-type": file ? "application/octet-stream" : "application/json",
    authorization: `Bearer ${localStorage.getItem("token") ?? ""}`,
    ...(state.catalog.id && { "x-descant-folder": state.catalog.id }),
  };
  const sent = body && { method: "POST", body: file ? body : JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { headers, ...sent }).catch(() => {
    throw refusal(0, "the studio does not answer.");
  });
  if (response.ok) {
    if (state.unreachable) update({ unreachable: "" });
    return response;
  }
  const answer = await response
    .json()
    .catch(() => ({ error: "a bug, with details in the terminal." }));
  throw refusal(response.status, answer.error);
}

/** @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function call(path, body) {
  return (await request(path, body)).json();
}

/** @param {Record<string, string>} values */
export const query = (values) => `?${new URLSearchParams(values)}`;

/** A local address for a file of the folder, so that no link carries the token. @param {string} name */
export const fileAddress = async (name) =>
  URL.createObjectURL(await (await request(`file${query({ name })}`)).blob());

/** Watch a task to its end. @param {Status} status @param {(status: Status) => void} show */
export async function follow(status, show) {
  for (show(status); status.state === "running"; show(status)) {
    status = await call(`tasks/${status.id}?wait=0.3`);
  }
  return status;
}

/** Run a task that needs no progress bar, and return its last status. @param {object} order */
export async function perform(order) {
  const status = await follow(await call("tasks", order), () => {});
  if (status.state !== "done") throw new Error(status.error ?? "the job was cancelled.");
  return status;
}
