// Keeps the result up to date: a draft at --effort 1 first, then the full solve.
import { callServer, schema, decodeText, uploadFile } from "./api.js";
import * as command from "./command.js";
import { isMaskEmpty, getMask, encodePng } from "./paint.js";
import { Scene } from "./palweave-scene.js";
import { emitEvent, findFlag, addListener, getFlagValues, project } from "./project.js";

/**
 * @typedef {{file: import("./palweave-scene.js").SceneFile, scene: Scene, lines: string[],
 *   warnings: string[], facts: {loop?: number[], speeds?: number[]}}} Result
 * @typedef {{width: number, height: number, scene?: Scene, frames: ImageData[],
 *   durations: (number | null)[], stride?: number}} Source
 */

/**
 * How long a draft may run before a newer edit cancels it, so that dragging a slider shows results.
 */
const DRAFT_TIMEOUT_MS = 250;
/** How long the project must be unchanged before the full solve starts. */
const FULL_SOLVE_DELAY_MS = 120;
/** The interval between polls of the watched files' versions and the solve's progress. */
const POLL_INTERVAL_MS = 300;

export const solverState = {
  /** @type {Source | null} */
  source: null,
  /** The effect's result before retouching. @type {Result | null} */
  base: null,
  /** @type {Result | null} */
  result: null,
  /** @type {import("./command.js").MaskNames} */
  masks: {},
  /** @type {"waiting" | "solving" | "draft" | "done" | "failed"} */
  state: "waiting",
  /** Why there is no result yet, or why the last solve failed. */
  message: "",
  percent: 0,
  /** How long the full solve took, in milliseconds. */
  solveMilliseconds: 0,
  /** The version of each watched file. @type {Record<string, string>} */
  versions: {},
};

/** The size of the picture that is painted on. */
export function getPictureSize() {
  const { width, height } = solverState.result?.file ??
    solverState.source ?? { width: 320, height: 200 };
  return [width, height];
}

const pageId = `${Math.random()}`;
/** Increases with each solve; responses to lower ids are stale. */
let latestRequestId = 0;
/** The serialized inputs of the current source, base and result. */
const cacheKeys = { source: "", base: "", result: "" };

/** @param {number} requestId */
function throwIfStale(requestId) {
  if (requestId !== latestRequestId) throw new Error("stale");
}

/** @param {number} requestId */
async function loadSource(requestId) {
  const args = command.buildSourceArgs();
  const key = JSON.stringify([args, solverState.versions]);
  if (key === cacheKeys.source) return;
  const response = args.length > 0 ? await callServer("getSource", { args }) : null;
  throwIfStale(requestId);
  [cacheKeys.source, solverState.source] = [key, null];
  if (!response?.header.width) return;
  const { width, height, durations = [], stride = 1 } = /** @type {Source} */ (response.header);
  const [{ buffer, byteOffset }, frameByteCount] = [response.body, 4 * width * height];
  /** @type {ImageData[]} */
  const frames = [];
  // For a long source the server sends only every `stride`th frame.
  for (const index of durations.keys()) {
    const pixels = new Uint8ClampedArray(
      buffer,
      byteOffset + Math.floor(index / stride) * frameByteCount,
      frameByteCount,
    );
    frames.push(index % stride > 0 ? frames[index - 1] : new ImageData(pixels.slice(), width));
  }
  const scene = frames.length > 0 ? undefined : new Scene(JSON.parse(decodeText(response.body)));
  solverState.source = { width, height, durations, frames, scene };
}

/**
 * The last upload of each tool's mask.
 * @type {Record<string, {mask: ImageData, requestedName: string, name: Promise<string>}>}
 */
const maskUploads = {};

/** Uploads the effect's masks that have changed, or all of them with `force`. */
export async function uploadMasks(force = false) {
  /** @type {import("./command.js").MaskNames} */
  const masks = {};
  const tools = [findFlag("weights") && "weight", project.effect === "flow" && "flow"];
  for (const tool of tools.filter((tool) => typeof tool === "string")) {
    if (!solverState.source || !project.strokes.some((stroke) => stroke.tool === tool)) continue;
    const mask = getMask(project.strokes, tool, [
      solverState.source.width,
      solverState.source.height,
    ]);
    if (isMaskEmpty(mask)) continue;
    const [requestedName, previous] = [
      command.findUnusedName(`painted-${tool}.png`),
      maskUploads[tool],
    ];
    if (force || previous?.mask !== mask || previous.requestedName !== requestedName) {
      // Uploads are sequential, so that an older mask cannot replace a newer one.
      const encoded = Promise.allSettled([previous?.name]).then(() => encodePng(mask));
      maskUploads[tool] = {
        mask,
        requestedName,
        name: encoded.then((png) => uploadFile(requestedName, png, true)),
      };
      maskUploads[tool].name.catch(() => delete maskUploads[tool]);
    }
    masks[tool] = await maskUploads[tool].name;
  }
  return masks;
}

/** @param {string[][]} commands @param {number} requestId @returns {Promise<Result>} */
async function requestSolve(commands, requestId) {
  const { header, body } = await callServer("solve", { commands, pageId, requestId });
  throwIfStale(requestId);
  const file = JSON.parse(decodeText(body));
  return { ...header, file, scene: new Scene(file) };
}

/** The cache key of the effect's result before retouching. @param {string[]} args */
const getBaseKey = (args) => JSON.stringify([args, project.strokes, solverState.versions]);

/** Solves the effect unless it is cached, applies the retouching, and publishes the result. */
async function updateResult(/** @type {string[]} */ args, /** @type {number} */ requestId) {
  const [key, startTime] = [getBaseKey(args), performance.now()];
  if (key !== cacheKeys.base || !solverState.base) {
    solverState.base = await requestSolve([command.addSceneOutput(args)], requestId);
    [cacheKeys.base, solverState.solveMilliseconds] = [key, performance.now() - startTime];
  }
  const commands = command.buildCommands(args, solverState.base.file, [
    "-o",
    command.findUnusedName("retouched.json"),
  ]);
  // If retouching fails, the base stays visible so that the edit can be corrected.
  solverState.result ??= solverState.base;
  solverState.result =
    commands.length > 1 ? await requestSolve(commands, requestId) : solverState.base;
  emitEvent("result");
}

/** @param {typeof solverState.state} state */
function setStatus(state, message = "") {
  Object.assign(solverState, { state, message, percent: 0 });
  emitEvent("status");
}

/** A prompt for the input that is still required, or an empty string. */
function describeMissingInput() {
  const missingCount = command.getMinInputCount() - project.inputs.length;
  if (missingCount > 0)
    return `Drop in ${missingCount > 1 ? `${missingCount} more pictures` : "one more picture"}.`;
  const lacksFlowMask =
    project.effect === "flow" && !solverState.masks.flow && getFlagValues("mask").length === 0;
  return lacksFlowMask ? "Drag over the picture the way that it should flow." : "";
}

/** When the running draft started; 0 if none is running. */
let draftStartTime = 0;
let pendingTimer = 0;

async function runSolve() {
  const requestId = ++latestRequestId;
  clearTimeout(pendingTimer);
  [draftStartTime, pendingTimer] = [performance.now(), 0];
  /** Starts the solve of an edit that was deferred during the draft. */
  const finishDraft = () => {
    draftStartTime = 0;
    if (pendingTimer) runSolve();
    throwIfStale(requestId);
  };
  try {
    await loadSource(requestId);
    const masks = await uploadMasks();
    throwIfStale(requestId);
    solverState.masks = masks;
    if (describeMissingInput()) {
      solverState.base = solverState.result = null;
      emitEvent("result");
      finishDraft();
      return setStatus("waiting", describeMissingInput());
    }
    const [fullArgs, draftArgs] = [false, true].map((isDraft) =>
      command.buildEffectArgs(masks, isDraft),
    );
    if (getBaseKey(fullArgs) !== cacheKeys.base && `${draftArgs}` !== `${fullArgs}`) {
      await updateResult(draftArgs, requestId);
      setStatus("draft");
      finishDraft();
      await new Promise((resolve) => setTimeout(resolve, FULL_SOLVE_DELAY_MS));
      throwIfStale(requestId);
    }
    await updateResult(fullArgs, requestId);
    finishDraft();
    setStatus("done");
  } catch (error) {
    if (requestId !== latestRequestId) return;
    draftStartTime = 0;
    if (pendingTimer) runSolve();
    else setStatus("failed", /** @type {Error} */ (error).message);
  }
}

export function scheduleSolve() {
  const key = JSON.stringify([{ ...project, output: null }, solverState.versions]);
  if (key === cacheKeys.result) return;
  cacheKeys.result = key;
  setStatus("solving");
  const delay = draftStartTime && draftStartTime + DRAFT_TIMEOUT_MS - performance.now();
  if (delay <= 0) runSolve();
  else pendingTimer ||= setTimeout(runSolve, delay);
}

/** Resolves once no solve is running. */
export async function waitUntilSolved() {
  while (solverState.state === "solving" || solverState.state === "draft") {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

async function pollServer() {
  const isSolving = solverState.state === "solving" || solverState.state === "draft";
  if (isSolving || schema.watchedFiles.length > 0) {
    // The next solve reports a connection error, so it is ignored here.
    const response = await callServer("getStatus", { pageId }).catch(() => null);
    if (response) {
      const hasChanged = schema.watchedFiles.some(
        (name) => response.header.versions[name] !== solverState.versions[name],
      );
      if (hasChanged) solverState.versions = response.header.versions;
      solverState.percent = response.header.percent;
      emitEvent(hasChanged ? "project" : "status");
    }
  }
  setTimeout(pollServer, POLL_INTERVAL_MS);
}

export async function initSolver() {
  await pollServer();
  addListener(["project"], scheduleSolve);
  scheduleSolve();
}
