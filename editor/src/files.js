// Imports dropped files, samples and projects, saves projects, and lists the inputs.
import { callServer, schema, decodeText, uploadFile } from "./api.js";
import { getMinInputCount, getUsedInputs, getDefaultName } from "./command.js";
import {
  getElement,
  downloadFile,
  createElement,
  createPanelUpdater,
  createIconButton,
} from "./dom.js";
import { solverState } from "./solver.js";
import {
  emitEvent,
  createProject,
  editProject,
  isProject,
  updateView,
  addListener,
  getEffectState,
  isRestored,
  project,
} from "./project.js";

/**
 * @typedef {{kind: string, width: number, height: number, url: string}} FileInfo
 * @typedef {{name: string, frames: File[]}} Directory
 */

const PROJECT_EXTENSION = ".palweave";

/**
 * @type {{title: string, effect: string, inputs: string[], flags?: import("./project.js").Flags}[]}
 */
const SAMPLES = [
  { title: "Day into night", effect: "weave", inputs: ["day.png", "night.png"] },
  { title: "A waterfall", effect: "flow", inputs: ["day.png"], flags: { mask: ["water.png"] } },
  { title: "A loop as ranges", effect: "cycle", inputs: ["vortex.gif"] },
  {
    title: "A walk",
    effect: "layers",
    inputs: ["night.png", "walker.png"],
    flags: { surface: ["24x40"], path: ["2=70,97:250,97"], speed: ["30"] },
  },
  { title: "Hold and modify", effect: "ham", inputs: ["planet.png"] },
];

/** The last error that did not come from a solve. The next edit clears it. */
export let fileError = "";

/**
 * Runs `action`, and displays any error in the page.
 * @template T @param {() => Promise<T>} action
 */
export async function runReportingErrors(action) {
  try {
    fileError = "";
    return await action();
  } catch (error) {
    fileError = /** @type {Error} */ (error).message;
  } finally {
    emitEvent("status");
  }
}

export function dismissError() {
  fileError = "";
  emitEvent("status");
}

/** @type {Map<string, {version?: string, info?: FileInfo, request: Promise<FileInfo>}>} */
const fileInfoCache = new Map();

/**
 * Fetches a file's kind, size and thumbnail; rejects if the file cannot be decoded.
 * @param {string} name
 */
function fetchFileInfo(name) {
  const [cached, version] = [fileInfoCache.get(name), solverState.versions[name]];
  if (cached && cached.version === version) return cached.request;
  const request = callServer("getThumbnail", { name }).then(({ header, body }) => {
    if (cached?.info) URL.revokeObjectURL(cached.info.url);
    const info = { ...header, url: URL.createObjectURL(new Blob([body], { type: "image/png" })) };
    fileInfoCache.set(name, { version, info, request });
    emitEvent("view");
    return info;
  });
  fileInfoCache.set(name, { version, request });
  return request;
}

/**
 * A file's cached info, if it has arrived. The solve reports unreadable files.
 * @param {string} name
 */
export function getFileInfo(name) {
  if (name) fetchFileInfo(name).catch(() => {});
  return fileInfoCache.get(name)?.info;
}

/** The default effect for the number and kind of the inputs. */
function inferEffect() {
  const kind = getFileInfo(project.inputs[0])?.kind;
  return project.inputs.length > 1 ? "weave" : kind === "loop" ? "cycle" : "convert";
}

/**
 * Adds the server's files `names` as inputs; a palette among them becomes --palette.
 * @param {string[]} names
 */
function addInputs(names) {
  const isPalette = (/** @type {string} */ name) => getFileInfo(name)?.kind === "palette";
  const pictures = names.filter((name) => !isPalette(name));
  const palette = names.find(isPalette);
  editProject(() => {
    project.files = [...new Set([...project.files, ...names])];
    const isOnlyInput = project.inputs.length + pictures.length === 0;
    // A palette that accompanies a .raw file is that file's sidecar, not a constraint.
    if (palette && !isOnlyInput && !names.some((name) => /\.raw$/i.test(name)))
      project.shared.palette = [palette];
    const added = isOnlyInput ? names : pictures;
    project.inputs = [...new Set([...project.inputs, ...added])];
    if (!project.chosen && schema.effects.some(({ name }) => name === inferEffect()))
      project.effect = inferEffect();
    if (getUsedInputs().length === 1) project.inputs = [...new Set([...added, ...project.inputs])];
  });
}

/**
 * Uploads a directory's frames under an unused name, and returns that name.
 * @param {Directory} directory
 */
async function uploadDirectory({ name, frames }) {
  const isTaken = async (/** @type {string} */ name) =>
    (await callServer("listFrames", { name })).header.files;
  let candidate = name.replace(/[/\\]+$/, "").replace(/^[-@]/, "./$&");
  for (let suffix = 2; await isTaken(candidate); suffix++) candidate = `${name}-${suffix}`;
  if (frames.length === 0) throw new Error(`${name}: the folder holds no pictures`);
  for (const frame of frames) await uploadFile(`${candidate}/${frame.name}`, frame);
  return candidate;
}

/**
 * Adds the readable items as inputs, then throws the errors of the others.
 * @param {(File | Directory)[]} items
 */
async function importFiles(items) {
  const projectFile = items.find(({ name }) => name.endsWith(PROJECT_EXTENSION));
  if (projectFile instanceof File) return openProject(projectFile.name, await projectFile.text());
  const collator = new Intl.Collator(undefined, { numeric: true });
  const [uploaded, readable, errors] = /** @type {string[][]} */ ([[], [], []]);
  const recordError = (/** @type {Error} */ error) => errors.push(error.message);
  for (const item of items.toSorted((a, b) => collator.compare(a.name, b.name))) {
    const uploadRequest =
      item instanceof File ? uploadFile(item.name, item) : uploadDirectory(item);
    await uploadRequest.then((name) => uploaded.push(name), recordError);
  }
  for (const name of uploaded)
    await fetchFileInfo(name).then(() => readable.push(name), recordError);
  addInputs(readable);
  if (errors.length > 0 && items.some((item) => item instanceof File && /^video/.test(item.type))) {
    errors.push("A video is read only when it is named on the command line.");
  }
  if (errors.length > 0) throw new Error(errors.join("\n"));
}

/** @param {boolean} multiple @returns {Promise<File[]>} */
const promptForFiles = (multiple) =>
  new Promise((resolve) => {
    const input = createElement("input", {
      type: "file",
      multiple,
      onchange: () => resolve([...(input.files ?? [])]),
    });
    input.click();
  });

export const openFiles = () =>
  promptForFiles(true).then((files) => runReportingErrors(() => importFiles(files)));

/** Prompts for a file as a flag's value, uploads it, and returns its name. */
export async function pickFile() {
  const [file] = await promptForFiles(false);
  return runReportingErrors(async () => {
    const name = await uploadFile(file.name, file);
    await fetchFileInfo(name);
    editProject(() => (project.files = [...new Set([...project.files, name])]));
    return name;
  });
}

/** @param {FileSystemDirectoryEntry} entry @returns {Promise<Directory>} */
async function readDirectory(entry) {
  const [reader, frames] = [entry.createReader(), /** @type {File[]} */ ([])];
  /** @type {() => Promise<FileSystemEntry[]>} */
  const readBatch = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await readBatch(); batch.length > 0; batch = await readBatch()) {
    for (const file of /** @type {FileSystemFileEntry[]} */ (
      batch.filter((child) => child.isFile)
    )) {
      frames.push(await new Promise((resolve, reject) => file.file(resolve, reject)));
    }
  }
  return { name: entry.name, frames };
}

/** @param {DragEvent} event */
function handleDrop(event) {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const items = [...(event.dataTransfer?.items ?? [])].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory
      ? readDirectory(/** @type {FileSystemDirectoryEntry} */ (entry))
      : item.getAsFile();
  });
  runReportingErrors(async () =>
    importFiles((await Promise.all(items)).filter((item) => item !== null)),
  );
}

/** @param {string} name @returns {Promise<string>} */
async function fetchBase64(name) {
  const [reader, { body }] = [new FileReader(), await callServer("downloadFile", { name })];
  reader.readAsDataURL(new Blob([body]));
  await new Promise((resolve) => (reader.onloadend = resolve));
  if (!reader.result) throw new Error("too large");
  return `${reader.result}`.split(",")[1] ?? "";
}

/** Saves the project with a copy of each file in use, and reports files that cannot be copied. */
export const saveProject = () =>
  runReportingErrors(async () => {
    const projectJson = JSON.stringify({ ...project, files: [] });
    const names = project.files.filter((name) =>
      projectJson.includes(JSON.stringify(name).slice(1, -1)),
    );
    /** @type {[string, string | string[][]][]} */
    const files = [];
    const missingFiles = [];
    for (const name of names) {
      try {
        /** @type {string[] | null} */
        const frames = (await callServer("listFrames", { name })).header.files;
        const encodeFrame = async (/** @type {string} */ frame) => [
          frame.split(/[/\\]/).pop() ?? "",
          await fetchBase64(frame),
        ];
        files.push([
          name,
          frames ? await Promise.all(frames.map(encodeFrame)) : await fetchBase64(name),
        ]);
      } catch {
        missingFiles.push(name);
      }
    }
    const savedProject = { palweaveWork: 1, work: { ...project, files: names }, files };
    downloadFile(
      `${project.output.name || getDefaultName()}${PROJECT_EXTENSION}`,
      JSON.stringify(savedProject),
    );
    if (missingFiles.length > 0) {
      throw new Error(
        `saved without a copy of ${missingFiles.join(", ")}; give those again when you reopen it`,
      );
    }
  });

/** @param {string} fileName @param {string} json */
async function openProject(fileName, json) {
  const invalidProjectError = new Error(
    `${fileName}: not work that this editor saved; open another file`,
  );
  const decodeFile = (/** @type {string[]} */ [name, base64]) =>
    new File([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))], name);
  let savedProject, savedFiles;
  try {
    savedProject = JSON.parse(json);
    savedFiles = /** @type {[string, string | string[][]][]} */ (savedProject.files).map(
      ([name, savedFile]) =>
        Array.isArray(savedFile)
          ? { name, frames: savedFile.map(decodeFile) }
          : decodeFile([name, savedFile]),
    );
  } catch {
    throw invalidProjectError;
  }
  if (savedProject.palweaveWork !== 1 || !isProject(savedProject.work)) throw invalidProjectError;
  /** @type {Map<string, string>} */
  const renamed = new Map();
  // A file from the command line takes precedence over its saved copy.
  for (const savedFile of savedFiles.filter(({ name }) => !schema.watchedFiles.includes(name))) {
    renamed.set(
      savedFile.name,
      await (savedFile instanceof File
        ? uploadFile(savedFile.name, savedFile)
        : uploadDirectory(savedFile)),
    );
  }
  const renameReference = (/** @type {string} */ key, /** @type {unknown} */ value) => {
    if (typeof value !== "string" || Number.isNaN(Number(key))) return value;
    const [, prefix = "", name = ""] = /^(map:|\d+=)?(.*)$/s.exec(value) ?? [];
    return renamed.get(value) ?? prefix + (renamed.get(name) ?? name);
  };
  replaceProject(JSON.parse(JSON.stringify(savedProject.work), renameReference));
}

/** @param {import("./project.js").Project} next */
function replaceProject(next, applyEdits = () => {}) {
  editProject(() => {
    Object.assign(project, next);
    applyEdits();
  });
  updateView({ zoom: 0, range: "" });
}

export const resetProject = () =>
  replaceProject({
    ...createProject(),
    files: schema.watchedFiles.filter((name) => !name.endsWith(PROJECT_EXTENSION)),
  });

/** @param {typeof SAMPLES[0]} sample */
async function openSample({ effect, inputs, flags = {} }) {
  const uploadSamples = (/** @type {string[]} */ names) =>
    Promise.all(names.map(async (name) => uploadFile(name, await (await fetch(name)).blob())));
  const [pictures, mask] = [await uploadSamples(inputs), await uploadSamples(flags.mask ?? [])];
  const next = {
    ...createProject(),
    effect,
    chosen: true,
    inputs: pictures,
    files: [...pictures, ...mask],
  };
  replaceProject(next, () => (getEffectState().flags = structuredClone({ ...flags, mask })));
}

/** @param {string} name @param {number} index */
function createInputRow(name, index) {
  const { url, width, height, kind } = getFileInfo(name) ?? {};
  const watched = schema.watchedFiles.includes(name) && "watched";
  const details = [width && `${width}×${height}`, kind !== "picture" && kind, watched];
  const moveUp = () =>
    editProject(() => project.inputs.splice(index - 1, 0, ...project.inputs.splice(index, 1)));
  return createElement(
    "li",
    { className: index < getUsedInputs().length ? "" : "unused" },
    url ? createElement("img", { src: url, alt: "", draggable: false }) : createElement("i"),
    createElement(
      "div",
      { title: name },
      createElement("b", {}, name),
      createElement("small", {}, details.filter(Boolean).join(" · ")),
    ),
    index > 0 && createIconButton("↑", `Move ${name} up`, moveUp),
    createIconButton("×", `Remove ${name}`, () =>
      editProject(() => project.inputs.splice(index, 1)),
    ),
  );
}

/** Opens the files from the command line. */
async function openWatchedFiles() {
  const projectFile = schema.watchedFiles.find((name) => name.endsWith(PROJECT_EXTENSION));
  if (projectFile)
    return openProject(
      projectFile,
      decodeText((await callServer("downloadFile", { name: projectFile })).body),
    );
  // An unreadable file stays an input, because a later save may make it valid.
  await Promise.allSettled(schema.watchedFiles.map(fetchFileInfo));
  addInputs(schema.watchedFiles);
}

export async function initFiles() {
  const updateInputList = createPanelUpdater(
    getElement("inputs"),
    () => [project.inputs, getUsedInputs().length, project.inputs.map(getFileInfo)],
    () => project.inputs.map(createInputRow),
  );
  addListener(["project", "view"], updateInputList);
  addListener(["project"], () => {
    fileError = "";
    getElement("welcome").hidden = project.inputs.length > 0 || getMinInputCount() === 0;
  });
  const availableSamples = SAMPLES.filter((sample) =>
    schema.effects.some(({ name }) => name === sample.effect),
  );
  for (const sample of availableSamples) {
    const picture = createElement("img", { src: sample.inputs.at(-1), alt: "", draggable: false });
    const captions = [
      createElement("b", {}, sample.title),
      createElement("small", {}, sample.effect),
    ];
    getElement("samples").append(
      createElement(
        "button",
        { onclick: () => runReportingErrors(() => openSample(sample)) },
        picture,
        ...captions,
      ),
    );
  }
  getElement("add").onclick = getElement("open").onclick = getElement("browse").onclick = openFiles;
  getElement("save").onclick = saveProject;
  getElement("new").onclick = resetProject;
  addEventListener("drop", handleDrop);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener(
    "dragleave",
    (event) => event.relatedTarget || document.body.classList.remove("dropping"),
  );
  addEventListener("paste", ({ clipboardData }) => {
    const files = [...(clipboardData?.files ?? [])];
    if (files.length > 0) runReportingErrors(() => importFiles(files));
  });
  if (!isRestored && schema.watchedFiles.length > 0) await runReportingErrors(openWatchedFiles);
}
