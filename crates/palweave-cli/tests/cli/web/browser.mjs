// Drives Debian's Chromium over the files of the current directory, and saves the rendered pixels.
// Usage: node browser.mjs page|plain-page|shader|element [NAME]...
// NAME-samples.json lists each sample's `seconds`, and the uniforms that select its variants.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [checkName, ...jobs] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  args: ["--enable-unsafe-swiftshader", "--force-color-profile=srgb"],
});
const page = await browser.newPage({ viewport: { width: 700, height: 500 } });
page.setDefaultTimeout(120_000);
const pageErrors = [];
page.on("pageerror", (error) => pageErrors.push(error));

// Nothing leaves the process: every request is answered from the directory.
const SITE = "http://palweave.test/";
await page.route(`${SITE}**`, (route) => {
  const path = route.request().url().slice(SITE.length);
  if (path === "") return route.fulfill({ contentType: "text/html", body: "<!doctype html>" });
  return route.fulfill(existsSync(path) ? { path } : { status: 404 });
});

/** The pixels on the component's canvas for each sample, checked against `imageData`. */
function renderPage({ samples, isPlain }) {
  const element = document.querySelector("palweave-scene");
  const canvas = element.shadowRoot.querySelector("canvas");
  element.pause();
  if (isPlain) element.scene = { ...element.scene, fades: undefined };
  return samples.flatMap(({ seconds: time, ...uniforms }) => {
    element.currentTime = time;
    element.variant = element.variants[uniforms.variant - 1];
    element.nextVariant = uniforms.next_variant;
    element.variantMix = uniforms.variant_mix;
    element.overlay = element.variants[uniforms.overlay - 1];
    element.hour = uniforms.hour;
    const { width, height, data } = element.imageData;
    const drawn = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const [scaleX, scaleY] = [canvas.width / width, canvas.height / height];
    for (let i = 0; i < width * height; i++) {
      const offset = 4 * (Math.floor(i / width) * scaleY * canvas.width + (i % width) * scaleX);
      const alpha = data[4 * i + 3];
      // A canvas stores premultiplied alpha.
      const isClose = (c) => Math.abs(drawn[offset + c] - data[4 * i + c]) * alpha < 255;
      if (drawn[offset + 3] !== alpha || ![0, 1, 2].every(isClose)) throw new Error(`pixel ${i}, ${time} s`);
    }
    return [...data];
  });
}

async function renderShader({ name, source, samples }) {
  const [width, height] = /SIZE = ivec2\((\d+), (\d+)\)/.exec(source).slice(1).map(Number);
  const gl = new OffscreenCanvas(width, height).getContext("webgl2", {
    antialias: false,
    premultipliedAlpha: false,
  });
  const vertex = `#version 300 es
    out vec2 uv;
    void main() {
      uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
      gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
    }`;
  const program = gl.createProgram();
  for (const [kind, text] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, source]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw gl.getShaderInfoLog(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  for (const [unit, kind] of ["index", "palette"].entries()) {
    const blob = await (await fetch(`${name}-${kind}.png`)).blob();
    const raw = { premultiplyAlpha: "none", colorSpaceConversion: "none" };
    const image = await createImageBitmap(blob, raw);
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.uniform1i(gl.getUniformLocation(program, `${kind}_texture`), unit);
  }
  return samples.flatMap((sample) => {
    for (const uniform of ["seconds", "variant_mix", "hour"]) {
      gl.uniform1f(gl.getUniformLocation(program, uniform), sample[uniform] ?? 0);
    }
    for (const uniform of ["variant", "next_variant", "overlay"]) {
      gl.uniform1i(gl.getUniformLocation(program, uniform), sample[uniform] ?? 0);
    }
    gl.uniform1i(gl.getUniformLocation(program, "use_hour"), Number("hour" in sample));
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    const pixels = new Uint8Array(width * height * 4);
    gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    return [...pixels];
  });
}

/** Exercises the element's public API, and returns the observed values. */
async function exerciseElement() {
  await import("./a.js");
  const element = document.body.appendChild(document.createElement("palweave-scene"));
  const waitForEvent = (name) => new Promise((resolve) => element.addEventListener(name, resolve, { once: true }));
  element.src = "missing.json";
  const observed = { error: (await waitForEvent("error")).message };
  element.src = "a-scene.json";
  await waitForEvent("load");
  await waitForEvent("ended");
  observed.end = [element.currentTime, element.paused];
  element.play();
  observed.restart = [element.currentTime, element.paused];
  element.pause();
  element.scene = await (await fetch("plain.json")).json();
  observed.palette = [...element.palette];
  observed.indices = [...element.indices];
  element.addEventListener("error", (event) => (observed.variantError = event.message));
  element.variant = "noon";
  element.hour = "12:00";
  observed.noonPalette = [...element.palette];
  element.variant = element.hour = null;
  element.setAttribute("zoom", "6");
  const box = element.getBoundingClientRect();
  observed.size = [box.width, box.height];
  observed.pixel = element.pixelAt({ clientX: box.left + 7, clientY: box.top + 2 });
  return observed;
}

try {
  const isPage = checkName.endsWith("page");
  if (!isPage) await page.goto(SITE);
  for (const name of jobs) {
    const samples = JSON.parse(readFileSync(`${name}-samples.json`, "utf8"));
    let pixels;
    if (isPage) {
      await page.goto(pathToFileURL(`${name}.html`).href);
      await page.waitForFunction(() => document.querySelector("palweave-scene").scene);
      pixels = await page.evaluate(renderPage, { samples, isPlain: checkName === "plain-page" });
    } else {
      const source = readFileSync(`${name}.frag`, "utf8");
      pixels = await page.evaluate(renderShader, { name, source, samples });
    }
    writeFileSync(`${name}.rgba`, Uint8Array.from(pixels));
  }
  if (checkName === "element") {
    writeFileSync("observed.json", JSON.stringify(await page.evaluate(exerciseElement)));
    await page.locator("palweave-scene").screenshot({ path: "zoomed.png" });
  }
  assert.deepEqual(pageErrors, []);
} finally {
  await browser.close();
}
