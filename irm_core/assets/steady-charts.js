// Streamlit builds a Plotly chart anew whenever its data changes, and shows a blank meanwhile,
// so a moving curve would flicker. This holds the last drawing up until the next one is there.
(() => {
  if (window.steadyCharts) return;
  const drawings = new WeakMap();

  function steady(frame) {
    const cover = frame.querySelector(":scope > .last-drawing");
    const tick = frame.querySelector('[data-testid="stPlotlyChart"] .ytick');
    if (tick) {
      drawings.set(frame, tick.closest(".plot-container"));
      cover?.remove();
    } else if (!cover && drawings.has(frame)) {
      const holder = document.createElement("div");
      holder.className = "last-drawing js-plotly-plot";
      holder.append(drawings.get(frame));
      frame.append(holder);
    }
  }

  window.steadyCharts = new MutationObserver(() =>
    document.querySelectorAll('[class*="st-key-steady-"]').forEach(steady),
  );
  window.steadyCharts.observe(document.body, { childList: true, subtree: true });
})();
