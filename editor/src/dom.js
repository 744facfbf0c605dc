// DOM helpers. Strings are always inserted as text nodes, never as HTML.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {NoInfer<Partial<HTMLElementTagNameMap[K]>>} properties
 * @param {Child[]} children
 */
export function createElement(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...filterChildren(children));
  Object.assign(element, properties);
  return element;
}

/** @param {Child[]} children */
const filterChildren = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/** @param {string} tag @param {Record<string, string | number>} attributes */
export function createSvgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return element;
}

/** @param {string} id */
export const getElement = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const getInput = (id) => /** @type {HTMLInputElement} */ (getElement(id));
/** @param {string} id */
export const getDialog = (id) => /** @type {HTMLDialogElement} */ (getElement(id));

/** @param {HTMLCanvasElement} canvas */
export const getContext = (canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @param {number} value @param {number} min @param {number} max */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/**
 * @param {string} label @param {() => unknown} onclick @param {object} properties Its other
 * properties.
 */
export const createButton = (label, onclick, properties = {}) =>
  Object.assign(createElement("button", { onclick }, label), properties);

/**
 * A button whose content is one symbol.
 * @param {string} icon @param {string} title @param {() => unknown} action
 */
export const createIconButton = (icon, title, action) =>
  createButton(icon, action, { className: "icon-button", title, ariaLabel: title });

/**
 * @param {string} label @param {string[][]} choices Each option's value, label and optional
 * tooltip.
 * @param {string} value @param {(value: string) => unknown} action
 */
export function createSelect(label, choices, value, action) {
  const options = choices.map(([value, text, title = ""]) =>
    createElement("option", { value, title }, text),
  );
  const element = document.createElement("select");
  element.append(...options);
  Object.assign(element, { ariaLabel: label, value });
  element.addEventListener("change", () => action(element.value));
  return element;
}

/** The input whose handler is running; rebuilding it would end the drag. @type {Node | null} */
let activeInput = null;

/**
 * An input that calls `action` on every value change, including during a drag.
 * @param {object} properties @param {(value: string) => void} action
 */
export function createLiveInput(properties, action) {
  const field = Object.assign(document.createElement("input"), properties);
  field.addEventListener("input", () => {
    activeInput = field;
    try {
      action(field.value);
    } finally {
      activeInput = null;
    }
  });
  return field;
}

/**
 * Returns a function that rebuilds `container` when `getState()` changes, and restores the focus.
 * @param {HTMLElement} container @param {() => unknown} getState
 * @param {() => Child[]} buildChildren
 */
export function createPanelUpdater(container, getState, buildChildren) {
  let renderedState = "";
  const listControls = () => [...container.querySelectorAll("button, input, select, summary")];
  const rebuildPanel = () => {
    const focusIndex = listControls().findIndex((control) => control === document.activeElement);
    const label = document.activeElement?.ariaLabel;
    container.replaceChildren(...filterChildren(buildChildren()));
    if (focusIndex < 0) return;
    const matchingControl = listControls().find((control) => label && control.ariaLabel === label);
    /** @type {HTMLElement | undefined} */ (matchingControl ?? listControls()[focusIndex])?.focus();
  };
  return () => {
    const state = JSON.stringify(getState());
    if (state === renderedState) return;
    renderedState = state;
    // An input fires `change` as it loses the focus, so defer until the focus has moved.
    if (!container.contains(activeInput)) runWhenIdle(rebuildPanel);
  };
}

/** @type {Set<() => void>} */
const deferredActions = new Set();
let isPointerDown = false;

/** Runs `action` once the pointer is up: replacing a pressed control would lose its click. */
function runWhenIdle(/** @type {() => void} */ action) {
  deferredActions.add(action);
  setTimeout(() => {
    if (!isPointerDown && deferredActions.delete(action)) action();
  });
}

addEventListener("pointerdown", ({ target }) => {
  isPointerDown =
    target instanceof Element && target.matches("button:not(.entry), button *, input");
});
for (const name of ["pointerup", "pointercancel"]) {
  addEventListener(name, () => {
    isPointerDown = false;
    deferredActions.forEach(runWhenIdle);
  });
}

/**
 * Saves `contents` through the browser's downloads.
 * @param {string} name @param {BlobPart} contents
 */
export function downloadFile(name, contents) {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
