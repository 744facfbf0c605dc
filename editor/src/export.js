// The export dialog, and the command line that writes the same bytes.
import { callServer, schema } from "./api.js";
import {
  buildEffectArgs,
  getOutputFormat,
  isOutputFlag,
  buildOutputArgs,
  buildCommands,
  getDefaultName,
} from "./command.js";
import {
  getElement,
  getDialog,
  createButton,
  downloadFile,
  createElement,
  createPanelUpdater,
} from "./dom.js";
import { createFlagRows } from "./options.js";
import { solverState, uploadMasks, waitUntilSolved } from "./solver.js";
import { editProject, getEffect, addListener, project } from "./project.js";

const buildExportCommands = () =>
  buildCommands(buildEffectArgs(solverState.masks), solverState.base?.file, buildOutputArgs());

let requestedScriptKey = "";

async function updateScript() {
  // Do not delay the draft solve with another request.
  if (solverState.state === "solving") return;
  const commands = solverState.state === "waiting" ? [] : buildExportCommands();
  const key = JSON.stringify(commands);
  if (key === requestedScriptKey) return;
  requestedScriptKey = key;
  const response = await callServer("formatCommands", { commands }).catch(() => null);
  if (key !== requestedScriptKey) return;
  const lines = /** @type {string[]} */ (response?.header.lines ?? []);
  getElement("script").replaceChildren(...lines.map((line) => createElement("div", {}, line)));
  getElement("command").textContent = lines.join(" && ");
}

/** @param {string[]} lines */
function showMessages(lines, isError = false) {
  getElement("export-messages").replaceChildren(
    ...lines.map((line) => createElement("p", {}, line)),
  );
  getElement("export-messages").className = isError ? "failed" : "";
}

/** Runs `action` after the solve and the mask uploads, and displays its messages or its error. */
async function runExportAction(/** @type {() => Promise<string[]>} */ action) {
  getElement("download").toggleAttribute("disabled", true);
  showMessages(["Working…"]);
  try {
    await waitUntilSolved();
    if (solverState.state !== "done") throw new Error(solverState.message);
    // Another tab may have replaced the masks on the server.
    await uploadMasks(true);
    showMessages(await action());
  } catch (error) {
    showMessages([/** @type {Error} */ (error).message], true);
  }
  getElement("download").toggleAttribute("disabled", false);
}

async function exportFiles() {
  const { header, body } = await callServer("export", { commands: buildExportCommands() });
  let offset = 0;
  const messages = header.files.map(
    (/** @type {{name: string, byteCount: number}} */ { name, byteCount }) => {
      downloadFile(name.replace(/^\.\//, ""), body.subarray(offset, (offset += byteCount)));
      return `wrote ${name}, ${byteCount} bytes`;
    },
  );
  return [
    ...messages,
    ...header.warnings.map((/** @type {string} */ warning) => `note: ${warning}`),
  ];
}

/** The command's inputs that are not on disk: masks, samples and dropped files. */
function listUploadedInputs() {
  const args = buildEffectArgs(solverState.masks);
  const files = [...project.files, ...Object.values(solverState.masks)];
  return files.filter((name) => args.includes(name) && !schema.watchedFiles.includes(name));
}

/** @param {string} name */
const createDownloadButton = (name) =>
  createButton(name, () =>
    runExportAction(async () => {
      downloadFile(name.replace(/^\.\//, ""), (await callServer("downloadFile", { name })).body);
      return [`wrote ${name}`];
    }),
  );

function createFormatList() {
  return schema.formats.map(({ name, extension, about }) => {
    const onchange = () => editProject(() => (project.output.format = name), "format");
    const radio = createElement("input", {
      type: "radio",
      name: "format",
      value: name,
      checked: name === getOutputFormat().name,
      onchange,
    });
    return createElement(
      "label",
      { title: about },
      radio,
      createElement("b", {}, name),
      createElement("code", {}, `.${extension}`),
      createElement("small", {}, about),
    );
  });
}

function createOutputFields() {
  const name = createElement("input", {
    value: project.output.name,
    placeholder: getDefaultName(),
    ariaLabel: "Name",
    spellcheck: false,
    onchange: () => editProject(() => (project.output.name = name.value.trim())),
  });
  const flags = getEffect().flags.filter(isOutputFlag);
  return [
    createElement(
      "div",
      { className: "row" },
      createElement("span", {}, "Name"),
      createElement("div", { className: "inline" }, name),
    ),
    ...flags.flatMap((flag) => createFlagRows(flag, () => project.output.flags)),
  ];
}

export function openExportDialog() {
  if (getDialog("export-dialog").open) return;
  getElement("formats").replaceChildren(...createFormatList());
  showMessages([]);
  getDialog("export-dialog").showModal();
  /** @type {HTMLElement | null} */ (getElement("formats").querySelector(":checked"))?.focus();
}

/** @param {HTMLElement} button */
async function copyCommand(button) {
  await navigator.clipboard.writeText(getElement("command").textContent ?? "");
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1200);
}

export function initExport() {
  const createUploadLinks = () =>
    listUploadedInputs().length > 0
      ? [
          "It reads these, which you can download:",
          ...listUploadedInputs().map(createDownloadButton),
        ]
      : [];
  addListener(
    ["project"],
    createPanelUpdater(
      getElement("export-options"),
      () => [project.output.name, project.output.flags, getDefaultName()],
      createOutputFields,
    ),
  );
  addListener(
    ["project", "status"],
    createPanelUpdater(getElement("required-files"), listUploadedInputs, createUploadLinks),
  );
  addListener(["status"], updateScript);
  addListener(["project"], () => queueMicrotask(updateScript));
  getElement("export").onclick = openExportDialog;
  getElement("download").onclick = () => runExportAction(exportFiles);
  getElement("formats").ondblclick = () => runExportAction(exportFiles);
  for (const id of ["copy", "copy-script"])
    getElement(id).onclick = () => copyCommand(getElement(id));
}
