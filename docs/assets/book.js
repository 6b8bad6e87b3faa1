// A page holds a plain link to each recorded run, because a git host shows no frames. Here it gets one.
for (const link of document.querySelectorAll('.md-typeset p > a[href*="assets/traces/"]')) {
  const frame = document.createElement("iframe");
  Object.assign(frame, { src: link.href, title: "Trace viewer", loading: "lazy" });
  link.parentElement.after(frame);
}

// The theme opens its menu and its search, and switches colours, with labels, which a keyboard cannot reach.
for (const label of document.querySelectorAll(".md-header label.md-header__button")) {
  const name = label.title || { __drawer: "Menu", __search: "Search" }[label.htmlFor];
  Object.assign(label, { tabIndex: 0, role: "button", ariaLabel: name });
  label.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    event.stopPropagation();
    label.click();
  });
}

{
  const drawer = document.getElementById("__drawer");
  const opener = document.querySelector('.md-header label[for="__drawer"]');
  drawer.addEventListener("change", () => {
    opener.ariaExpanded = drawer.checked;
    const here = document.querySelector(".md-nav--primary a.md-nav__link--active") ?? document.querySelector(".md-nav--primary a");
    if (drawer.checked) here.focus();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !drawer.checked) return;
    drawer.click();
    opener.focus();
  });
}

// On a phone a diagram keeps its size, so that its words can be read, and scrolls sideways.
for (const picture of document.querySelectorAll('.md-typeset p > img[src*="assets/pictures/"]')) {
  Object.assign(picture.parentElement, { className: "picture", tabIndex: 0 });
}
