// Small repairs for the keyboard and for narrow screens. Every page reads well without them.

// A keyboard can scroll a box only if it can focus it.
const scrollers = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});
document.querySelectorAll("article pre, .table-wrapper").forEach((box) => scrollers.observe(box));

// A table that is too wide for a phone becomes a list of cards, each cell under its heading.
for (const wrapper of document.querySelectorAll(".table-wrapper")) {
  const headings = [...wrapper.querySelectorAll("thead th")].map((cell) => cell.textContent);
  for (const cell of wrapper.querySelectorAll("td")) {
    cell.dataset.heading = headings[cell.cellIndex] ?? "";
  }
  const fit = () => {
    wrapper.classList.remove("stacked");
    wrapper.classList.toggle("stacked", wrapper.scrollWidth > wrapper.clientWidth);
  };
  fit();
  addEventListener("resize", fit);
  wrapper.closest("details")?.addEventListener("toggle", fit);
}

// A diagram shrinks to fit a phone. Where that makes it small, offer it at full size.
for (const frame of document.querySelectorAll(".diagram-frame")) {
  const button = document.createElement("button");
  button.className = "enlarge";
  button.textContent = "Enlarge";
  button.addEventListener("click", () => {
    button.textContent = frame.classList.toggle("enlarged") ? "Fit to the screen" : "Enlarge";
  });
  frame.append(button);
  new ResizeObserver(() => {
    const size = parseFloat(getComputedStyle(frame.querySelector("pre")).fontSize);
    button.hidden = size >= 11 && !frame.classList.contains("enlarged");
  }).observe(frame.querySelector("pre"));
}

// The theme opens its drawers with labels, which no keyboard can reach. Make them buttons.
for (const label of document.querySelectorAll(".nav-overlay-icon, .toc-overlay-icon")) {
  const toggle = label.control;
  const drawer = document.querySelector(toggle.id === "__toc" ? ".toc-drawer" : ".sidebar-drawer");
  const button = document.createElement("button");
  Object.assign(button, { className: label.className, ariaLabel: toggle.ariaLabel });
  button.append(...label.childNodes);
  label.replaceWith(button);
  button.ariaExpanded = toggle.checked;
  toggle.addEventListener("change", () => (button.ariaExpanded = toggle.checked));
  button.addEventListener("click", () => {
    toggle.click();
    drawer.querySelector("a")?.focus({ preventScroll: true });
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && toggle.checked && button.offsetParent) {
      toggle.click();
      button.focus();
    }
  });
}

// Give the theme's landmarks names, so that a screen reader can tell them apart.
document.querySelector(".sidebar-drawer").ariaLabel = "All pages";
document.querySelector(".toc-drawer").ariaLabel = "On this page";
for (const caption of document.querySelectorAll(".sidebar-tree .caption")) caption.ariaLevel = 2;
