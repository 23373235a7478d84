"""Records the README's animation: `python -m benchmarks.drag_animation`."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from harness.app_driver import App, launch, middle, serve
from schedlab.core.bundle import ROOT

_POINTER = """() => {
  const dot = document.body.appendChild(document.createElement('div'));
  dot.style = 'position: fixed; z-index: 9999999; width: 26px; height: 26px; margin: -13px; border-radius: 50%;'
    + 'background: #0003; border: 2px solid #333; pointer-events: none';
  addEventListener('pointermove', (now) => Object.assign(dot.style, { left: now.x + 'px', top: now.y + 'px' }), true);
}"""
_DRAGS = (("linear", "length", 0.08, 0.33), ("cosine", "end", 0.05, 0.4))
"""The stage, its field, and the shares of the slider from and to which it is dragged."""


def main() -> None:
    frames, durations = [], []
    with sync_playwright() as playwright, launch(playwright) as browser, serve() as address:
        app = App(browser.new_page(viewport={"width": 1340, "height": 700}), address)
        app.page.evaluate(_POINTER)

        def record(milliseconds: int) -> None:
            app.settle()
            frames.append(Image.open(io.BytesIO(app.page.screenshot())).convert("RGB"))
            durations.append(milliseconds)

        for stage, field, start, end in _DRAGS:
            slider = app.box(f"Drag {field}", app.card(stage))
            app.page.mouse.move(*middle(slider, start))
            record(600)
            app.page.mouse.down()
            for share in np.linspace(start, end, 16):
                app.page.mouse.move(*middle(slider, share))
                record(70)
            app.page.mouse.up()
            record(900)
    palette = Image.fromarray(np.vstack([np.asarray(frame) for frame in frames[::6]])).quantize(200)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(ROOT / "docs" / "drag.gif", save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
