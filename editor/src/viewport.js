// The two panes (the source or the error map, and the result) and the playback clock.
import { schema } from "./api.js";
import { isCompositeEffect } from "./command.js";
import { getElement, getInput, clamp, getContext, createElement, createSvgElement } from "./dom.js";
import { solverState, getPictureSize } from "./solver.js";
import { emitEvent, updateView, addListener, getFlagValues, view, project } from "./project.js";

/** Seconds between the end of a non-looping scene and its replay. */
const REPLAY_DELAY = 0.75;
const ZOOM_LEVELS = [0.125, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32];

export const clock = {
  time: 0,
  isPlaying: !matchMedia("(prefers-reduced-motion: reduce)").matches,
};

/** @param {string} id */
function createPane(id) {
  const [picture, maskCanvas] = [
    createElement("canvas"),
    createElement("canvas", { className: "mask" }),
  ];
  const overlay = createSvgElement("svg", { preserveAspectRatio: "none" });
  const [surface, label] = [
    createElement("div", { className: "surface" }, picture, maskCanvas, overlay),
    createElement("h2"),
  ];
  const container = createElement("div", { className: "pane-content" }, surface);
  getElement(id).append(label, container);
  return {
    element: getElement(id),
    container,
    surface,
    picture,
    maskCanvas,
    overlay,
    label,
    buffer: createElement("canvas"),
    contentKey: "",
  };
}

export const panes = [createPane("source-pane"), createPane("result-pane")];
const [sourcePane, resultPane] = panes;

const getPixelAspect = () =>
  view.hasSquarePixels ? 1 : (solverState.result?.scene.pixelAspect ?? 1);

/** Whether the result is meant to look like the source. */
export const isComparable = () =>
  Boolean(solverState.source && solverState.result) &&
  !isCompositeEffect() &&
  project.effect !== "fade";

/** The effective zoom, also while `view.zoom` is 0. */
export let zoom = 1;

function updateLayout() {
  sourcePane.element.hidden = view.panes === "result" || !solverState.source;
  const [width, height] = getPictureSize();
  const displayWidth = width * getPixelAspect();
  // Stack the panes vertically if that enlarges the picture by more than 10%.
  const { clientWidth: totalWidth, clientHeight: totalHeight } = getElement("panes");
  const getFitScale = (/** @type {number} */ paneWidth, /** @type {number} */ paneHeight) =>
    Math.min((paneWidth - 16) / displayWidth, (paneHeight - 36) / height);
  getElement("panes").classList.toggle(
    "stacked",
    getFitScale(totalWidth, totalHeight / 2) > 1.1 * getFitScale(totalWidth / 2, totalHeight),
  );

  const { clientWidth, clientHeight } = resultPane.container;
  const pixelRatio = devicePixelRatio;
  const maxScale = Math.max(
    0.01,
    pixelRatio * Math.min((clientWidth - 16) / displayWidth, (clientHeight - 8) / height),
  );
  zoom =
    view.zoom ||
    (Math.floor(maxScale) > 0.85 * maxScale ? Math.floor(maxScale) : maxScale) / pixelRatio;
  const deviceSize = [displayWidth, height].map((length) => Math.round(length * zoom * pixelRatio));
  const origin = [clientWidth, clientHeight].map((available, axis) => {
    const minCenter = Math.min(0.5, (available * pixelRatio) / 2 / deviceSize[axis]);
    view.center[axis] = clamp(view.center[axis], minCenter, 1 - minCenter);
    return Math.round((available * pixelRatio) / 2 - view.center[axis] * deviceSize[axis]);
  });
  // Enlarging by a whole number and letting the browser shrink the rest keeps dither even.
  const isPixelExact =
    zoom * pixelRatio >= 5 || (deviceSize[0] % width === 0 && deviceSize[1] % height === 0);
  const [canvasWidth, canvasHeight] = [width, height].map((length, axis) =>
    isPixelExact ? length : length * Math.ceil(deviceSize[axis] / length),
  );
  for (const pane of panes) {
    const [left, top, cssWidth, cssHeight] = [...origin, ...deviceSize].map(
      (value) => `${value / pixelRatio}px`,
    );
    Object.assign(pane.surface.style, { left, top, width: cssWidth, height: cssHeight });
    pane.surface.hidden = !solverState.source && !solverState.result;
    pane.overlay.setAttribute("viewBox", `0 0 ${width} ${height}`);
    pane.picture.style.imageRendering = isPixelExact ? "pixelated" : "auto";
    if (pane.picture.width !== canvasWidth || pane.picture.height !== canvasHeight) {
      Object.assign(pane.picture, { width: canvasWidth, height: canvasHeight });
      pane.contentKey = "";
    }
  }
  getElement("zoom").textContent = `${Math.round(zoom * 100)}%`;
  sourcePane.label.textContent = isErrorView() ? "Error: the brighter, the further off" : "Source";
  resultPane.label.textContent = "Result";
}

const isErrorView = () => view.panes === "error" && isComparable();

/** Moves one zoom level in `direction`, keeping the picture position `anchor` fixed on screen. */
export function stepZoom(/** @type {number} */ direction, anchor = view.center) {
  const nextZoom =
    direction > 0
      ? ZOOM_LEVELS.find((level) => level > zoom + 0.01)
      : ZOOM_LEVELS.findLast((level) => level < zoom - 0.01);
  if (!nextZoom) return;
  updateView({
    zoom: nextZoom,
    center: view.center.map(
      (center, index) => anchor[index] + ((center - anchor[index]) * zoom) / nextZoom,
    ),
  });
}

/** Whether the source frames correspond to the keys of the result's timeline. */
function isSourceOnTimeline() {
  const [count, keys] = [
    solverState.source?.frames.length ?? 0,
    solverState.result?.file.timeline?.keys.length,
  ];
  return count > 1 && keys !== undefined && keys % count === 0 && isComparable();
}

/** The duration of each source frame; 0 for frames outside the loop that --find-loop chose. */
function getSourceDurations() {
  const [first, end] = solverState.result?.facts.loop ?? [0, Infinity];
  const defaultDuration =
    project.effect === "cycle" ? 1 / (Number(getFlagValues("fps")[0]) || schema.defaultFps) : 1;
  return (solverState.source?.durations ?? []).map((duration, index) =>
    index >= first && index < end ? (duration ?? defaultDuration) : 0,
  );
}

/** Seconds in the loop. */
export function getDuration() {
  const frames = isSourceOnTimeline() || !isComparable() ? [] : getSourceDurations();
  const source = frames.length > 1 ? frames.reduce((sum, seconds) => sum + seconds) : 0;
  return Math.max(solverState.result?.scene.duration ?? 0, source);
}

/**
 * The timeline keys before and after the clock's time, and the fraction of the fade between them.
 */
export const getTimelinePosition = () =>
  solverState.result?.scene.getTimelinePosition(clock.time) ?? { from: 0, to: 0, fraction: 0 };

/** A pane's content: a cache key that changes with the image, and a function that renders it. */
/** @typedef {{key: string, render: () => ImageData}} PaneContent */

/** @param {import("./palweave-scene.js").Scene} scene @returns {PaneContent} */
function getSceneContent(scene) {
  const palette = scene.paletteAt(clock.time);
  const render = () => scene.render(scene.indicesAt(clock.time), palette);
  return { key: `${scene.countBlitsAt(clock.time)} ${palette}`, render };
}

/** @param {import("./solver.js").Source} source @returns {PaneContent} */
function getSourceContent({ scene, frames }) {
  if (scene) return getSceneContent(scene);
  if (!isSourceOnTimeline()) {
    const durations = getSourceDurations();
    let remaining = (clock.time + 1e-7) % durations.reduce((sum, seconds) => sum + seconds);
    const frameIndex = Math.max(
      0,
      durations.findIndex((seconds) => (remaining -= seconds) < 0),
    );
    return { key: `${frameIndex}`, render: () => frames[frameIndex] };
  }
  const { from, to, fraction } = getTimelinePosition();
  const [a, b] = [from, to].map((key) => frames[key % frames.length]);
  const render = () => {
    const mixed = new ImageData(a.width, a.height);
    const [output, first, second] = [mixed.data, a.data, b.data];
    for (let i = 0; i < output.length; i++)
      output[i] = first[i] + (second[i] - first[i]) * fraction;
    return mixed;
  };
  return { key: `${from} ${to} ${fraction}`, render };
}

/** From black through violet and orange to pale yellow. */
const HEAT_MAP_COLORS = Uint32Array.from({ length: 256 }, (_, index) => {
  const t = index / 255;
  const blue = 0.55 * Math.sin(Math.PI * Math.min(1, 1.6 * t)) + Math.max(0, 3 * t - 2.3);
  const [r, g, b] = [1.7 * t, t * t * 1.05, blue].map((value) =>
    Math.round(255 * clamp(value, 0, 1)),
  );
  return (255 << 24) | (b << 16) | (g << 8) | r;
});

/**
 * The error after a low-pass filter over four neighbours, so that good dither appears dark.
 * @param {ImageData} source @param {ImageData} result
 */
function renderErrorMap(source, result) {
  const { width, height } = result;
  const map = new ImageData(width, height);
  if (source.width !== width || source.height !== height) return map;
  const [a, b, output] = [source.data, result.data, new Uint32Array(map.data.buffer)];
  const differences = new Int16Array(a.length);
  for (let i = 0; i < a.length; i++) differences[i] = (a[i] * a[i | 3] - b[i] * b[i | 3]) / 255;
  const weights = [0.3, 0.55, 0.15];
  for (let y = 0; y < height; y++) {
    const [up, down] = [y > 0 ? -4 * width : 0, y < height - 1 ? 4 * width : 0];
    for (let x = 0; x < width; x++) {
      const [left, right] = [x > 0 ? -4 : 0, x < width - 1 ? 4 : 0];
      let sum = 0;
      for (let c = 0, i = 4 * (y * width + x); c < 3; c++, i++) {
        const neighborSum =
          differences[i + up] +
          differences[i + down] +
          differences[i + left] +
          differences[i + right];
        sum += weights[c] * ((2 * differences[i] + neighborSum) / 6) ** 2;
      }
      output[y * width + x] = HEAT_MAP_COLORS[Math.min(255, Math.round(10 * Math.sqrt(sum)))];
    }
  }
  return map;
}

/**
 * Brightens the pixels of `view.highlightedEntries` and dims the others.
 * @param {ImageData} image @param {Uint8Array} indices
 */
function highlightEntries(image, indices) {
  const isHighlighted = new Uint8Array(256);
  for (const entry of view.highlightedEntries) isHighlighted[entry] = 1;
  const pixels = new Uint32Array(image.data.buffer);
  for (let i = 0; i < pixels.length; i++) {
    const [half, quarter] = [(pixels[i] >> 1) & 0x7f7f7f, (pixels[i] >> 2) & 0x3f3f3f];
    pixels[i] = 0xff000000 | (isHighlighted[indices[i]] ? half + 0x808080 : quarter);
  }
  return image;
}

/** @param {typeof sourcePane} pane @param {PaneContent | null} content */
function presentContent(pane, content) {
  if (!content || pane.element.hidden || pane.contentKey === content.key) return;
  pane.contentKey = content.key;
  const [image, { buffer, picture }] = [content.render(), pane];
  if (buffer.width !== image.width || buffer.height !== image.height) {
    Object.assign(buffer, { width: image.width, height: image.height });
  }
  getContext(buffer).putImageData(image, 0, 0);
  const context = getContext(picture);
  Object.assign(context, { imageSmoothingEnabled: false, globalCompositeOperation: "copy" });
  context.drawImage(buffer, 0, 0, picture.width, picture.height);
}

function drawFrame() {
  const scene = solverState.result?.scene;
  const [source, result] = [
    solverState.source && getSourceContent(solverState.source),
    scene && getSceneContent(scene),
  ];
  if (source && result && isErrorView()) {
    const render = () => renderErrorMap(source.render(), result.render());
    presentContent(sourcePane, { key: `${source.key} ${result.key}`, render });
  } else {
    presentContent(sourcePane, source);
  }
  if (scene && result && view.highlightedEntries.length > 0) {
    const render = () => highlightEntries(result.render(), scene.indicesAt(clock.time));
    presentContent(resultPane, { key: `${view.highlightedEntries} ${result.key}`, render });
  } else {
    presentContent(resultPane, result ?? source);
  }
  const length = getDuration();
  const loopTime =
    solverState.result?.scene.loops === false ? Math.min(clock.time, length) : clock.time % length;
  Object.assign(getInput("time"), { max: length, value: loopTime || 0, disabled: length === 0 });
  getElement("clock").textContent = length
    ? `${loopTime.toFixed(2)} / ${length.toFixed(2)} s`
    : "still";
  emitEvent("frame");
}

/** Pauses at `seconds`; a negative time counts from the end of the loop. @param {number} seconds */
export function seekTo(seconds) {
  clock.time = seconds < 0 ? Math.max(0, seconds + getDuration()) : seconds;
  setPlaying(false);
  drawFrame();
}

/** @param {boolean} isPlaying */
export function setPlaying(isPlaying) {
  clock.isPlaying = isPlaying;
  getElement("play").ariaLabel = isPlaying ? "Pause" : "Play";
}

let lastTimestamp = 0;

/** @param {number} timestamp */
function advanceClock(timestamp) {
  requestAnimationFrame(advanceClock);
  const elapsed = Math.min((timestamp - lastTimestamp) / 1000, 0.25);
  lastTimestamp = timestamp;
  if (!clock.isPlaying || getDuration() === 0) return;
  clock.time += elapsed;
  if (solverState.result?.scene.loops === false && clock.time > getDuration() + REPLAY_DELAY)
    clock.time = 0;
  drawFrame();
}

export function initViewport() {
  const redraw = () => {
    updateLayout();
    drawFrame();
  };
  let [source, result, paneMode] = [solverState.source, solverState.result, view.panes];
  addListener(["result", "status", "view"], () => {
    if (source !== solverState.source || result !== solverState.result || paneMode !== view.panes) {
      sourcePane.contentKey = resultPane.contentKey = "";
    }
    [source, result, paneMode] = [solverState.source, solverState.result, view.panes];
    redraw();
  });
  new ResizeObserver(redraw).observe(getElement("panes"));
  getElement("play").onclick = () => setPlaying(!clock.isPlaying);
  getElement("time").oninput = () => seekTo(getInput("time").valueAsNumber);
  getElement("zoom-in").onclick = () => stepZoom(1);
  getElement("zoom-out").onclick = () => stepZoom(-1);
  getElement("zoom").onclick = () => updateView({ zoom: 0 });
  setPlaying(clock.isPlaying);
  requestAnimationFrame(advanceClock);
}
