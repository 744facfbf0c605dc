// The animated palette grid, and the inspector of the selected entry.
import {
  getElement,
  createButton,
  clamp,
  createElement,
  createLiveInput,
  createPanelUpdater,
  createSelect,
} from "./dom.js";
import { listRanges } from "./ranges.js";
import { solverState } from "./solver.js";
import { clock, setPlaying, getTimelinePosition } from "./viewport.js";
import {
  editProject,
  findFlag,
  updateView,
  addListener,
  getEffectState,
  setFlag,
  getFlagValues,
  view,
} from "./project.js";

const grid = getElement("palette");
/** @type {HTMLButtonElement[]} */
let cells = [];
/** The colour that each cell shows. @type {number[]} */
let cellColors = [];
/** Whether a colour edit applies to the current palette only, or to all palettes. */
let editsOnePalette = true;

const getColumnCount = () => (cells.length > 64 ? 32 : cells.length > 16 ? 16 : 8);

/** A colour with red in its lowest byte as `#rrggbbaa`. @param {number} color */
const formatHexColor = (color) =>
  `#${[0, 8, 16, 24].map((shift) => ((color >>> shift) & 255).toString(16).padStart(2, "0")).join("")}`;

/** The `N=COLOR` items of every `--lock`. */
const listLocks = () => getFlagValues("lock").flatMap((list) => list.split(","));
/** @param {number} entry */
const findLock = (entry) => listLocks().find((lock) => parseInt(lock) === entry);

/** Locks `entry` to `color`; an empty `color` unlocks it. */
function setLock(
  /** @type {number} */ entry,
  /** @type {string} */ color,
  /** @type {unknown} */ gesture = undefined,
) {
  const otherLocks = listLocks().filter((lock) => parseInt(lock) !== entry);
  setFlag("lock", color ? [...otherLocks, `${entry}=${color}`] : otherLocks, gesture);
}

/** The index of the palette of the nearest timeline key. */
function getCurrentPaletteIndex() {
  const { from, to, fraction } = getTimelinePosition();
  return solverState.result?.file.timeline?.keys[fraction < 0.5 ? from : to]?.palette ?? 0;
}

/** The selected entry as `retouch --color` names it: `N` or `P:N`. */
function getColorKey() {
  const hasSeveralPalettes = (solverState.result?.file.palettes.length ?? 1) > 1;
  return `${hasSeveralPalettes && editsOnePalette ? `${getCurrentPaletteIndex() + 1}:` : ""}${view.selection[1]}`;
}

/** The selected entry's colour before ranges rotate. */
function getSelectedColor() {
  const entry = view.selection[1];
  const solvedColor = solverState.result?.file.palettes[getCurrentPaletteIndex()]?.[entry];
  return getEffectState().colors[getColorKey()] ?? findLock(entry)?.split("=")[1] ?? solvedColor;
}

export function toggleLock() {
  const entry = view.selection[1];
  if (findFlag("lock") && solverState.result)
    setLock(entry, findLock(entry) ? "" : getSelectedColor());
}

/** Selects `entry` and the range that contains it. @param {number} entry */
export function selectEntry(entry, extendsSelection = false) {
  const range = listRanges().findLast((range) => range.entries.includes(entry))?.name ?? view.range;
  updateView({ selection: [extendsSelection ? view.selection[0] : entry, entry], range });
}

function createInspector() {
  const [entry, color] = [view.selection[1], getSelectedColor()];
  if (!color) return [];
  /** @param {string} value @param {unknown} [gesture] */
  const setColor = (value, gesture) => {
    if (findLock(entry)) return setLock(entry, value, gesture);
    editProject(() => (getEffectState().colors[getColorKey()] = value), gesture);
  };
  // The edit applies to the current palette, so playback must not advance to another.
  const pausePlayback = () => getColorKey().includes(":") && setPlaying(false);
  const textInput = createElement("input", {
    value: color,
    ariaLabel: "Colour of the entry",
    spellcheck: false,
    onfocus: pausePlayback,
    onchange: () => setColor(textInput.value.trim()),
  });
  const colorInput = createLiveInput(
    { type: "color", value: color.slice(0, 7), ariaLabel: "Pick a colour", onfocus: pausePlayback },
    (value) => {
      textInput.value = value;
      setColor(value, colorInput);
    },
  );
  const edits = Object.keys(getEffectState().colors).filter(
    (name) => name.split(":").pop() === `${entry}`,
  );
  const scopes = [
    ["one", `in palette ${getCurrentPaletteIndex() + 1}`],
    ["all", "in all palettes"],
  ];
  return [
    createElement("div", { className: "inline" }, colorInput, textInput),
    (solverState.result?.file.palettes.length ?? 1) > 1 &&
      createSelect("Palettes to recolour", scopes, editsOnePalette ? "one" : "all", (scope) => {
        editsOnePalette = scope === "one";
        updateView({});
      }),
    createElement(
      "div",
      { className: "inline" },
      createButton("Lock", toggleLock, {
        title: "Solve again with this entry fixed at this colour (L)",
        ariaPressed: `${Boolean(findLock(entry))}`,
        disabled: !findFlag("lock"),
      }),
      createButton(
        "Reset",
        () => editProject(() => edits.forEach((name) => delete getEffectState().colors[name])),
        {
          title: "Give it back its own colour",
          disabled: edits.length === 0,
        },
      ),
    ),
  ];
}

/** @param {number} entry */
const createCell = (entry) =>
  createElement("button", {
    className: "entry",
    ariaLabel: `Entry ${entry}`,
    onpointerdown: (event) => selectEntry(entry, event.shiftKey),
    onpointerenter: (event) => {
      if (event.buttons === 1 && grid.matches(":active")) selectEntry(entry, true);
      updateView({ highlightedEntries: event.buttons === 1 ? getSelectedEntries() : [entry] });
    },
  });

function getSelectedEntries() {
  const [low, high] = view.selection.toSorted((a, b) => a - b);
  return cells.map((_, entry) => entry).slice(low, high + 1);
}

function updateCells() {
  const entryCount = solverState.result?.file.palettes[0].length ?? 0;
  if (entryCount !== cells.length) {
    [cells, cellColors] = [Array.from({ length: entryCount }, (_, entry) => createCell(entry)), []];
    grid.replaceChildren(...cells);
    grid.style.setProperty("--columns", `${getColumnCount()}`);
    if (entryCount > 0)
      view.selection = view.selection.map((entry) => Math.min(entry, entryCount - 1));
  }
  const markerColors = new Map(
    listRanges().flatMap((range) => range.entries.map((entry) => [entry, range.markerColor])),
  );
  const [selectedEntries, lockedEntries] = [
    new Set(getSelectedEntries()),
    new Set(listLocks().map((lock) => parseInt(lock))),
  ];
  cells.forEach((cell, entry) => {
    cell.classList.toggle("selected", selectedEntries.has(entry));
    cell.classList.toggle("hovered", view.hoveredEntry === entry);
    cell.classList.toggle("locked", lockedEntries.has(entry));
    cell.classList.toggle("cycling", markerColors.has(entry));
    cell.style.setProperty("--marker-color", markerColors.get(entry) ?? "");
    cell.tabIndex = entry === view.selection[1] ? 0 : -1;
  });
  getElement("entry-title").textContent = entryCount > 0 ? `Entry ${view.selection[1]}` : "Entry";
  updateCellColors();
}

function updateCellColors() {
  const palette = solverState.result?.scene.paletteAt(clock.time) ?? [];
  cells.forEach((cell, entry) => {
    if (cellColors[entry] === palette[entry]) return;
    cellColors[entry] = palette[entry];
    cell.style.backgroundColor = formatHexColor(palette[entry]);
  });
  const entry =
    view.highlightedEntries.length === 1 ? view.highlightedEntries[0] : view.hoveredEntry;
  const description =
    cellColors[entry] === undefined
      ? ""
      : `${entry}  ${formatHexColor(cellColors[entry]).replace(/ff$/, "")}`;
  if (getElement("hovered-entry").textContent !== description)
    getElement("hovered-entry").textContent = description;
}

/** @param {KeyboardEvent} event */
function handleArrowKey(event) {
  const steps = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -getColumnCount(),
    ArrowDown: getColumnCount(),
  };
  const step = /** @type {Record<string, number>} */ (steps)[event.key];
  if (!step) return;
  event.preventDefault();
  selectEntry(clamp(view.selection[1] + step, 0, cells.length - 1), event.shiftKey);
  cells[view.selection[1]].focus();
  updateView({ highlightedEntries: getSelectedEntries() });
}

export function initPalette() {
  const updateInspector = createPanelUpdater(
    getElement("entry"),
    () => [
      getColorKey(),
      getSelectedColor(),
      listLocks(),
      Object.keys(getEffectState().colors),
      Boolean(findFlag("lock")),
    ],
    createInspector,
  );
  addListener(["project", "result", "view"], updateCells);
  addListener(["frame"], updateCellColors);
  addListener(["project", "frame"], updateInspector);
  grid.onkeydown = handleArrowKey;
  grid.onpointerleave = () => updateView({ highlightedEntries: [] });
  grid.addEventListener(
    "focusout",
    () => grid.matches(":hover") || updateView({ highlightedEntries: [] }),
  );
}
