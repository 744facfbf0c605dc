// Requests to the server. A request or response is one line of JSON followed by any raw bytes.

/**
 * These types mirror `editor/schema.rs` and `editor/controls.rs` in palweave-command.
 * @typedef {{value: string, label: string, help: string}} Choice
 * @typedef {{kind: "slider", min: number, max: number, step: number, initial: number}} Slider
 * @typedef {{kind: "text", placeholder: string, suggestions: string[]}} TextField
 * @typedef {{kind: "select", choices: Choice[]}} Select
 * @typedef {{kind: "switch"} | {kind: "file"} | {kind: "color"} | Select | Slider | TextField}
 * Control
 *
 * @typedef {object} Flag
 * @property {string} name
 * @property {string} label
 * @property {string} help
 * @property {string | null} defaultValue
 * @property {Control} control
 * @property {"input" | "effect" | "primary" | "advanced" | "export"} group
 * @property {number} minValueCount
 * @property {boolean} isPositional
 * @property {boolean} isRepeatable
 * @property {boolean} isPerLayer
 * @property {boolean} isShared
 * @property {boolean} requiresEquals
 * @property {boolean} affectsSource
 *
 * @typedef {{name: string, labels: string[], about: string, isComposite: boolean,
 *   flags: Flag[]}} Effect
 * @typedef {{name: string, about: string, extension: string, isDefaultForExtension: boolean}}
 * Format
 * @typedef {{effects: Effect[], formats: Format[], targets: {name: string, entryCount: number}[],
 *   watchedFiles: string[], maxUploadBytes: number, defaultFps: number}} Schema
 * @typedef {Uint8Array<ArrayBuffer>} Bytes
 */

const NEWLINE = 10;

/**
 * @param {string} name @param {object} parameters @param {BlobPart} body
 * @returns {Promise<{header: any, body: Bytes}>}
 */
export async function callServer(name, parameters = {}, body = "") {
  const line = JSON.stringify({ call: name, ...parameters });
  // The browser sends a string with less latency than a blob.
  const message = body ? new Blob([line, "\n", body]) : line;
  const response = await fetch("call", { method: "POST", body: message }).catch(() => {
    throw new Error("palweave edit has stopped; save your work, and start it again");
  });
  const bytes = new Uint8Array(await response.arrayBuffer());
  const headerEnd = bytes.indexOf(NEWLINE);
  if (headerEnd < 0) throw new Error(decodeText(bytes) || "palweave failed; its terminal says why");
  const header = JSON.parse(decodeText(bytes.subarray(0, headerEnd)));
  if (!response.ok) throw new Error(header.error);
  return { header, body: bytes.subarray(headerEnd + 1) };
}

/** @param {Bytes} bytes */
export const decodeText = (bytes) => new TextDecoder().decode(bytes);

/** @type {Schema} */
export const schema = (await callServer("getSchema")).header;

/**
 * Uploads `blob`, and returns the name that the server stored it under.
 * @param {string} name @param {Blob} blob @returns {Promise<string>}
 */
export async function uploadFile(name, blob, replace = false) {
  if (blob.size > schema.maxUploadBytes) {
    const megabytes = schema.maxUploadBytes >> 20;
    throw new Error(`${name}: over the limit of ${megabytes} MB; name it on the command line`);
  }
  return (await callServer("uploadFile", { name, replace }, blob)).header.name;
}
