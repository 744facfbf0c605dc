// Entry point: initializes the modules, the keyboard shortcuts and the status display.
import { getElement, getDialog, getInput, createButton, createElement } from "./dom.js";
import { openExportDialog, initExport } from "./export.js";
import { dismissError, openFiles, saveProject, initFiles, fileError } from "./files.js";
import { initOptions } from "./options.js";
import { initPalette, toggleLock } from "./palette.js";
import { addRange, initRanges } from "./ranges.js";
import { solverState, initSolver } from "./solver.js";
import { clock, isComparable, setPlaying, seekTo, initViewport, stepZoom } from "./viewport.js";
import { TOOLS, resizeBrush, initTools, selectTool } from "./tools.js";
import { emitEvent, history, updateView, addListener, redo, undo, view } from "./project.js";

const VIEWS = [
  ["both", "Both", "Source and result"],
  ["result", "Result", "The result alone"],
  ["error", "Error", "Where the result is off"],
];
/** Seconds by which the step shortcuts move the clock. */
const TIME_STEP = 0.02;

const togglePixelShape = () => updateView({ hasSquarePixels: !view.hasSquarePixels });
const showShortcuts = () => getDialog("shortcuts-dialog").showModal();

/** Each shortcut's key, description and action. @type {[string, string, () => unknown][]} */
const SHORTCUTS = [
  ...Object.entries(TOOLS).map(
    ([name, { key, label }]) =>
      /** @type {typeof SHORTCUTS[0]} */ ([key, label, () => selectTool(name)]),
  ),
  ["e", "Erase", () => updateView({ erase: !view.erase })],
  ["[", "Smaller brush", () => resizeBrush(-1)],
  ["]", "Larger brush", () => resizeBrush(1)],
  ["l", "Lock the entry", toggleLock],
  ["r", "Make the chosen entries a range", addRange],
  ["Space", "Play or pause", () => setPlaying(!clock.isPlaying)],
  [",", "Step back", () => seekTo(clock.time - TIME_STEP)],
  [".", "Step on", () => seekTo(clock.time + TIME_STEP)],
  ...VIEWS.map(
    ([panes, , label], index) =>
      /** @type {typeof SHORTCUTS[0]} */ ([`${index + 1}`, label, () => updateView({ panes })]),
  ),
  ["+", "Zoom in", () => stepZoom(1)],
  ["-", "Zoom out", () => stepZoom(-1)],
  ["0", "Fit the picture", () => updateView({ zoom: 0 })],
  ["a", "Pixel shape on or off", togglePixelShape],
  ["Ctrl+z", "Undo", undo],
  ["Ctrl+y", "Redo", redo],
  ["Ctrl+o", "Open", openFiles],
  ["Ctrl+s", "Save the work", saveProject],
  ["Ctrl+e", "Export", openExportDialog],
  ["?", "These keys", showShortcuts],
];

/** @type {Record<string, string>} */
const KEY_ALIASES = { " ": "Space", "=": "+" };

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  // AltGr, which many keyboards need for brackets, can arrive as Ctrl and Alt.
  const hasControl = (event.ctrlKey || event.metaKey) && !event.altKey;
  let key = (hasControl ? "Ctrl+" : "") + (KEY_ALIASES[event.key] ?? event.key.toLowerCase());
  if (key === "Ctrl+z" && event.shiftKey) key = "Ctrl+y";
  const target = /** @type {HTMLElement} */ (event.target);
  const isTextInput = target.matches("input:not([type]), input[type=number]");
  const isHandledByInput = isTextInput
    ? !/^Ctrl\+[ose]$/.test(key)
    : !hasControl && target.matches("select");
  // Space activates a control that was focused by keyboard, but not one that was clicked.
  const activatesControl =
    key === "Space" && isKeyboardFocus && target.matches("button, summary, [type=checkbox]");
  const action = SHORTCUTS.find(([name]) => name === key)?.[2];
  if (!action || isHandledByInput || activatesControl || document.querySelector("dialog[open]"))
    return;
  event.preventDefault();
  if (isTextInput || key === "Space") target.blur();
  action();
}

let isKeyboardFocus = false;

function showStatus() {
  const { state, result, message, percent, solveMilliseconds } = solverState;
  document.body.dataset.state = state;
  const time =
    solveMilliseconds < 1000
      ? `${Math.round(solveMilliseconds)} ms`
      : `${(solveMilliseconds / 1000).toFixed(1)} s`;
  const progress = percent > 0 && percent < 100 ? ` ${percent}%` : "";
  const stateLabels = {
    waiting: "",
    failed: "",
    solving: `Solving…${progress}`,
    draft: `Refining…${progress}`,
    done: time,
  };
  getElement("state").textContent = stateLabels[state];
  const lines = [
    ...(result?.lines ?? []),
    ...(result?.warnings ?? []).map((warning) => `note: ${warning}`),
  ];
  const summary = lines.join(" · ");
  if (getElement("summary").title !== summary) {
    getElement("summary").title = summary;
    getElement("summary").replaceChildren(
      ...lines.map((line) =>
        createElement("p", { className: line.startsWith("note:") ? "warning" : "" }, line),
      ),
    );
  }
  const error = fileError || (state === "failed" ? message : "");
  getElement("error").hidden = !error;
  getElement("error-text").textContent = error && `palweave: ${error}`;
  getElement("dismiss").hidden = !fileError;
  getElement("prompt").textContent =
    state === "waiting" && getElement("welcome").hidden ? message : "";
}

function initControls() {
  const viewButtons = VIEWS.map(([panes, label, tooltip], index) =>
    createButton(label, () => updateView({ panes }), {
      value: panes,
      title: `${tooltip} (${index + 1})`,
    }),
  );
  getElement("views").append(...viewButtons);
  addListener(["view", "result", "project"], () => {
    for (const button of viewButtons) button.ariaPressed = `${button.value === view.panes}`;
    viewButtons[2].disabled = !isComparable();
    getElement("pixel-shape").ariaPressed = `${!view.hasSquarePixels}`;
    getElement("pixel-shape").hidden = (solverState.result?.scene.pixelAspect ?? 1) === 1;
    getInput("undo").disabled = history.undoStack.length === 0;
    getInput("redo").disabled = history.redoStack.length === 0;
  });
  addListener(["status", "result"], showStatus);
  const formatKey = (/** @type {string} */ key) =>
    key.replace(/\b[a-z]$/, (letter) => letter.toUpperCase());
  getElement("shortcuts").append(
    ...SHORTCUTS.map(([key, label]) =>
      createElement("p", {}, createElement("kbd", {}, formatKey(key)), label),
    ),
  );
  Object.entries({
    undo,
    redo,
    dismiss: dismissError,
    "pixel-shape": togglePixelShape,
    help: showShortcuts,
  }).forEach(([id, action]) => (getElement(id).onclick = action));
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.querySelector(".close")?.addEventListener("click", () => dialog.close());
  }
  addEventListener("keydown", handleKeyDown);
  addEventListener("keydown", ({ key }) => (isKeyboardFocus ||= key === "Tab"));
  addEventListener("pointerdown", () => (isKeyboardFocus = false));
}

initViewport();
initTools();
initPalette();
initRanges();
initOptions();
initExport();
initControls();
const filesReady = initFiles();
emitEvent("project");
await filesReady;
await initSolver();
