// Drives the editor in Debian's Chromium, with the files of the current directory.
// Usage: node browser.mjs SCENARIO ADDRESS
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [scenarioName, address] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
});
// With reduced motion the clock starts paused, so the page shows time 0.
const page = await browser.newPage({
  viewport: { width: 1366, height: 700 },
  reducedMotion: "reduce",
});
page.setDefaultTimeout(120_000);
const errors = [];
page.on("pageerror", (error) => errors.push(error));
page.on("request", (request) => {
  const url = request.url();
  if (!url.startsWith(address) && !url.startsWith("blob:")) errors.push(`requested ${url}`);
});

const clickButton = (name) => page.getByRole("button", { name, exact: true }).click();
const getField = (name) => page.getByLabel(name, { exact: true });
const waitForState = (state) => page.waitForSelector(`body[data-state=${state}]`);
const waitForText = (selector, hasText) =>
  page.locator(selector, { hasText }).first().waitFor({ state: "attached" });
const captureResult = () =>
  page
    .locator("#result-pane canvas")
    .first()
    .evaluate((canvas) => canvas.toDataURL());

async function fillField(name, text) {
  await getField(name).fill(text);
  await getField(name).blur();
}

/** Waits for the full result, and fails with the page's error if there is none. */
async function waitUntilSolved() {
  await page.waitForSelector("body:is([data-state=done], [data-state=failed])");
  assert.equal(await page.locator("#error-text").textContent(), "");
}

async function openFiles(files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), clickButton("Open")]);
  await chooser.setFiles(files);
}

/** The screen position of the centre of the result's pixel (`x`, `y`). */
async function getScreenPosition([x, y]) {
  const surface = page.locator("#result-pane .surface");
  const bounds = await surface.boundingBox();
  const [, , width, height] = (await surface.locator("svg").getAttribute("viewBox")).split(" ");
  return [
    bounds.x + ((x + 0.5) * bounds.width) / width,
    bounds.y + ((y + 0.5) * bounds.height) / height,
  ];
}

async function dragPointer(from, to) {
  await page.mouse.move(...(await getScreenPosition(from)));
  await page.mouse.down();
  await page.mouse.move(...(await getScreenPosition(to)), { steps: 8 });
  await page.mouse.up();
}

async function downloadWithButton(button, directory = ".") {
  const [download] = await Promise.all([page.waitForEvent("download"), clickButton(button)]);
  await download.saveAs(`${directory}/${download.suggestedFilename()}`);
  return download.suggestedFilename();
}

/** Each exported file, and the commands that the page showed for it. */
const exports = [];

async function exportAs(format, name, masks = []) {
  await waitUntilSolved();
  await clickButton("Export");
  await page.locator(`#formats label:has([value=${format}])`).click();
  await fillField("Name", name);
  const file = await downloadWithButton("Download", "exported");
  await waitForText("#script", file);
  exports.push([file, await page.locator("#script div").allTextContents()]);
  for (const mask of masks) await downloadWithButton(mask);
  await page.keyboard.press("Escape");
}

const scenarios = {
  /** Opens `project.palweave`, exports it with its painted masks, and saves it again. */
  async project() {
    await openFiles("project.palweave");
    await waitForText("#command", "palweave");
    const { work } = JSON.parse(readFileSync("project.palweave", "utf8"));
    const masks = new Set(work.strokes.map(({ tool }) => `painted-${tool}.png`));
    await exportAs("scene", work.output.name, masks);
    await downloadWithButton("Save", "saved");
  },

  async weave() {
    await openFiles(["night.png", "day.png"]);
    await waitForText("#command", "weave day.png night.png");
    await getField("Machine").selectOption("vga");
    await exportAs("html", "woven");

    // Hovering over an entry highlights its pixels, and hovering over a pixel marks its entry.
    const unhighlighted = await captureResult();
    await getField("Entry 100").hover();
    assert.notEqual(await captureResult(), unhighlighted);
    await page.mouse.move(...(await getScreenPosition([10, 10])));
    assert.equal(await captureResult(), unhighlighted);
    assert.equal(await page.locator(".entry.hovered").count(), 1);

    await clickButton("Matters");
    await dragPointer([120, 130], [150, 130]);
    await getField("Entry 3").click();
    await clickButton("Lock");
    await waitForText("#command", /--lock '3=#.*--weights painted-weight.png/);
    await getField("Entry 5").click();
    await fillField("Colour of the entry", "#ff00ff");
    await waitUntilSolved();
    await getField("Entry 16").hover();
    await page.mouse.down();
    await getField("Entry 21").hover();
    await page.mouse.up();
    await getField("Entry 21").focus();
    for (let index = 0; index < 2; index++) await page.keyboard.press("Shift+ArrowRight");
    await page.keyboard.press("r");
    await fillField("Steps a second of range 16–23", "7.5");
    await getField("Direction of range 16–23").selectOption("reverse");
    await waitUntilSolved();
    await clickButton("Add ramp");
    await clickButton("Cycle brush");
    await dragPointer([30, 50], [90, 50]);
    await dragPointer([60, 20], [60, 80]);
    await page.keyboard.press("Control+z");
    await exportAs("scene", "retouched", ["painted-weight.png"]);
  },

  async flow() {
    await waitUntilSolved();
    await page.keyboard.press("f");
    await waitForText("#prompt", "Drag over the picture");
    await dragPointer([260, 60], [260, 140]);
    await dragPointer([100, 60], [100, 140]);
    await page.keyboard.press("Control+z");
    await fillField("Colours", "0");
    await waitForState("failed");
    await page.reload();
    await waitForState("failed");
    await fillField("Colours", "");
    await exportAs("scene", "painted", ["painted-flow.png"]);
    await fillField("Speed of the painted flow", "30");
    await waitUntilSolved();
    await page.locator("#ranges select").first().selectOption("ping-pong");
    await waitForText("#command", /--speed 30 .* --range '?1@[\d.]+:ping-pong/);
    await exportAs("html", "turned");
    await page.getByRole("button", { name: "Reset range" }).first().click();
    await fillField("Speed of the painted flow", "");
    await exportAs("ilbm", "amiga");

    const projectName = await downloadWithButton("Save");
    await clickButton("New");
    await page.getByText("Drop pictures here").waitFor();
    // This scenario covers drag and drop; the others use the Open button.
    await page.evaluate(
      ([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
      },
      [projectName, readFileSync(projectName, "utf8")],
    );
    await waitForText("#command", "flow day.png");
    await exportAs("scene", "reopened");
  },

  async effects() {
    await waitUntilSolved();
    const samples = page.locator("#samples button");
    for (let index = 0; index < (await samples.count()); index++) {
      await clickButton("New");
      await waitForState("waiting");
      await samples.nth(index).click();
      await waitUntilSolved();
    }
    await clickButton("New");
    await openFiles(["boat.png", "tile.png"]);
    await waitUntilSolved();
    for (const name of await page.locator("#effects button").allTextContents()) {
      await page.locator("#effects").getByRole("button", { name, exact: true }).click();
      await waitForText("#effects [aria-pressed=true]", name);
      if (name === "Flow") {
        await waitForState("waiting");
        await dragPointer([10, 55], [80, 55]);
      }
      await waitUntilSolved();
    }
    await clickButton("Generate");
    for (const kind of ["Tunnel", "Scroll", "Propeller"]) {
      await getField("Kind").selectOption({ label: kind });
      await waitUntilSolved();
    }
    await clickButton("Layers");
    await waitUntilSolved();
    // The 16x16 tile starts in the middle of the 96x64 picture.
    await dragPointer([48, 32], [18, 22]);
    await page.mouse.click(...(await getScreenPosition([78, 42])));
    await waitForText("#command", "--path '2=10,14:70,34'");
    await exportAs("gif", "layered");
  },

  async files() {
    await waitUntilSolved();
    const previousResult = await captureResult();
    const buffer = readFileSync("tile.png");
    await openFiles({ name: "cut.png", mimeType: "image/png", buffer: buffer.subarray(0, 60) });
    await waitForText("#error", /palweave: cut.png: damaged/);
    await openFiles({ name: "a.palweave", mimeType: "text/plain", buffer: Buffer.from("{}") });
    await waitForText("#error", "a.palweave: not work");
    assert.equal(await page.locator("#inputs li").count(), 1);
    assert.equal(await captureResult(), previousResult);

    writeFileSync("boat.png", "half saved");
    await waitForText("#error", "boat.png: not a picture");
    copyFileSync("block.png", "boat.png");
    await waitForText("#summary", "80x64");

    const name = `<img src=x onerror=alert(1)> 'a' "b" $c;.png`;
    writeFileSync(name, buffer);
    await openFiles(name);
    await waitForText("#inputs b", name);
    assert.equal(await page.locator("img[src=x]").count(), 0);
    await exportAs("gif", "named");
  },
};

try {
  await page.goto(address);
  await page.waitForSelector("body[data-state]");
  await scenarios[scenarioName]();
  writeFileSync("exports.json", JSON.stringify(exports));
  assert.deepEqual(errors, []);
} finally {
  await browser.close();
}
