// The notebook's side of the app. Each view of the widget is a frame with the app in it.

/** @typedef {typeof import("../web/main.js")} App */
/** @typedef {{view: string, drawn?: string, progress?: [string, number]}} Answer */
/** @typedef {{get(name: string): any, send(content: object): void,
 *   on(event: string, listener: (content: Answer) => void): void,
 *   off(event: string, listener: (content: Answer) => void): void}} Model */

/** JupyterLab and VS Code each tell their theme on the body. @param {Document} inside */
function followTheme(inside) {
  const { jpThemeLight, vscodeThemeKind } = document.body.dataset;
  const isLight = jpThemeLight ? jpThemeLight === "true" : vscodeThemeKind?.includes("light");
  if (isLight !== undefined) inside.documentElement.dataset.theme = isLight ? "light" : "dark";
}

/** @param {Model} model @param {Document} inside @param {App} app @returns {(answer: Answer) => void} */
function start(model, inside, app) {
  const view = String(Math.random()).slice(2);
  followTheme(inside);
  app.start({
    post: (letter) => model.send({ view, letter }),
    losesLetters: false,
    isBusy: () => false,
    store: null,
    hrefOf: () => "#",
    showAddress() {},
    scroller: () => inside.scrollingElement,
  });
  app.showStatus("Waiting for the kernel…");
  model.send({ view });
  return (answer) => {
    if (answer.view !== view) return;
    app.showStatus(answer.progress?.[0], answer.progress?.[1]);
    if (answer.drawn) app.show(inside.body, JSON.parse(answer.drawn));
  };
}

/** @param {{model: Model, el: HTMLElement}} widget */
function render({ model, el }) {
  const frame = Object.assign(document.createElement("iframe"), { title: "schedlab", srcdoc: model.get("_page") });
  frame.allow = "clipboard-write";
  frame.style.cssText = "width: 100%; border: 1px solid #8886; border-radius: 6px; box-sizing: border-box";
  const resize = () => {
    frame.style.height = `${model.get("height")}px`;
  };
  let take = (/** @type {Answer} */ _) => {};
  const answered = (/** @type {Answer} */ answer) => take(answer);
  // A notebook that moves a cell has the frame load again.
  frame.addEventListener("ready", (ready) => {
    if (frame.contentDocument) take = start(model, frame.contentDocument, /** @type {CustomEvent} */ (ready).detail);
  });
  const theme = new MutationObserver(() => frame.contentDocument && followTheme(frame.contentDocument));
  theme.observe(document.body, { attributeFilter: ["data-jp-theme-light", "data-vscode-theme-kind"] });
  model.on("msg:custom", answered);
  model.on("change:height", resize);
  resize();
  el.append(frame);
  return () => {
    theme.disconnect();
    model.off("msg:custom", answered);
    model.off("change:height", resize);
  };
}

export default { render };
