// The buttons, wheel, keys and pointer of the timeline.

function listenTo(timeline) {
  const { canvas, scroller } = timeline;
  scroller.addEventListener("scroll", () => timeline.draw());
  byId("zoom-in").addEventListener("click", () => timeline.zoom(0.5));
  byId("zoom-out").addEventListener("click", () => timeline.zoom(2));
  byId("zoom-fit").addEventListener("click", () => timeline.show(...data.window));

  canvas.addEventListener("wheel", (event) => {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // A plain turn scrolls the lanes, and then the page. A pinch arrives with Ctrl.
    if (!sideways && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    if (sideways) timeline.pan(event.deltaX * timeline.cyclesPerPixel());
    else timeline.zoom(2 ** (event.deltaY / (event.deltaMode ? 6 : 240)), timeline.cycleAt(event.offsetX));
  }, { passive: false });

  canvas.addEventListener("keydown", (event) => {
    const act = {
      w: () => timeline.zoom(0.7),
      s: () => timeline.zoom(1 / 0.7),
      a: () => timeline.pan(-0.15 * timeline.span()),
      d: () => timeline.pan(0.15 * timeline.span()),
      arrowleft: () => timeline.selectBeside(-1),
      arrowright: () => timeline.selectBeside(1),
      arrowup: () => timeline.selectInRowBeside(-1),
      arrowdown: () => timeline.selectInRowBeside(1),
      enter: () => timeline.selected >= 0 && timeline.zoomTo(timeline.selected),
    }[event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });

  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    drag = { x: event.clientX, y: event.clientY, travel: 0 };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag || !event.buttons) {
      canvas.style.cursor = timeline.stepAt(event) < 0 ? "" : "pointer";
      return;
    }
    const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
    drag = { x: event.clientX, y: event.clientY, travel: drag.travel + Math.hypot(dx, dy) };
    scroller.scrollTop -= dy;
    timeline.pan(-dx * timeline.cyclesPerPixel());
  });
  canvas.addEventListener("click", (event) => {
    const step = drag?.travel > 4 ? -1 : timeline.stepAt(event);
    drag = null;
    if (step >= 0) timeline.select(step);
  });
}
