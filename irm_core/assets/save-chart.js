// Saves a chart as it is drawn. The browser does the rendering, so the server needs no renderer.
(() => {
  if (window.savesCharts) return;
  window.savesCharts = true;

  document.addEventListener("click", (event) => {
    const button = event.target.closest('[class*="st-key-save-"] button');
    if (!button) return;
    const [, format, name] = button
      .closest('[class*="st-key-save-"]')
      .className.match(/st-key-save-(svg|png)-(\S+)/);
    const chart = document.querySelector(`.st-key-${name} .js-plotly-plot`);
    if (!chart) return;
    window.Plotly.downloadImage(chart, {
      format,
      filename: name,
      width: chart.clientWidth,
      height: chart.clientHeight,
      scale: format === "png" ? 3 : 1,
    });
  });
})();
