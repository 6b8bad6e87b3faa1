// Show the Run buttons where they can work. The rest, in assets/run/, is fetched at the first press.
{
  const element = document.querySelector(".run-panel");
  const address = new URL("run/panel.js", document.currentScript.src);
  let loading;

  async function press(bar, button) {
    loading ??= import(address).then(({ Panel }) => new Panel(element));
    if (bar.nextElementSibling !== element) {
      const top = bar.getBoundingClientRect().top;
      bar.after(element);
      scrollBy(0, bar.getBoundingClientRect().top - top); // so that the page does not jump
    }
    element.hidden = false;
    try {
      (await loading).open(button.dataset);
    } catch (error) {
      element.querySelector("[role=status]").textContent = `${error.message}. Reload the page to try again.`;
    }
  }

  // A page that was opened from a folder may not start a worker.
  if (element && location.protocol !== "file:") {
    document.querySelector(".run-note").remove();
    for (const bar of document.querySelectorAll(".run-bar")) {
      bar.hidden = false;
      for (const button of bar.querySelectorAll("button")) button.onclick = () => press(bar, button);
    }
  }
}
