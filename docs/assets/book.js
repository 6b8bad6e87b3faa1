// A page holds a plain link to each recorded run, because a git host shows no frames. Here it gets one.
for (const link of document.querySelectorAll('.md-typeset p > a[href*="assets/traces/"]')) {
  const frame = document.createElement("iframe");
  Object.assign(frame, { src: link.href, title: "Trace viewer", loading: "lazy" });
  link.parentElement.after(frame);
}
