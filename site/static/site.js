// Small repairs for the keyboard and for narrow screens. Every page reads well without them.

// A query goes after "#", which a browser keeps to itself. A pasted traceback may hold a key, and
// may be longer than a web host allows.
for (const form of document.querySelectorAll("form[role=search]")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const from = new URLSearchParams(location.hash.slice(1)).get("from") ?? location.pathname;
    const address = new URL(form.action.replace(/[?#].*/, ""));
    address.hash = new URLSearchParams({ q: form.q.value, from: from.split("/").slice(-4).join("/") });
    location.assign(address);
  });
}
document.querySelector(".sidebar-search").placeholder = "Search, or paste an error";

// A box that scrolls sideways says so, and takes the focus, or no keyboard could scroll it.
const showOverflow = (box) => {
  const hidden = box.scrollWidth - box.clientWidth;
  box.classList.toggle("scrolls", hidden > 0);
  box.classList.toggle("more", hidden - box.scrollLeft > 1);
  if (hidden > 0) box.tabIndex = 0;
  else box.removeAttribute("tabindex");
};
const scrollers = new ResizeObserver((entries) => {
  // The cue changes the page's layout, which an observer may not do at once.
  requestAnimationFrame(() => entries.forEach(({ target }) => showOverflow(target)));
});
for (const box of document.querySelectorAll("article pre, .table-wrapper")) {
  scrollers.observe(box);
  box.addEventListener("scroll", () => showOverflow(box), { passive: true });
}

// Copying moves the focus to a hidden field, and then drops it.
document.addEventListener("click", (event) => {
  const button = event.composedPath().find((node) => node.classList?.contains("copybtn"));
  button?.focus({ preventScroll: true });
});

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

// A wide diagram stays large enough to read, and scrolls. Offer to show all of it at once.
for (const frame of document.querySelectorAll(".diagram-frame")) {
  const button = Object.assign(document.createElement("button"), { className: "zoom" });
  button.textContent = "Fit to the screen";
  button.addEventListener("click", () => {
    button.textContent = frame.classList.toggle("fitted") ? "Enlarge" : "Fit to the screen";
  });
  frame.append(button);
}

// A picture is too small to read on a phone, so let it open at its full size.
for (const picture of document.querySelectorAll("article img:not(a img)")) {
  const link = Object.assign(document.createElement("a"), { href: picture.src });
  picture.replaceWith(link);
  link.append(picture);
}

// Show where this page is in the sidebar. A module's starter, diff and so on stand at its lesson.
const lesson = document.querySelector(".module-tabs a")?.href;
for (const link of document.querySelectorAll(".sidebar-tree a")) {
  if (link.href === lesson) link.parentElement.classList.add("current", "current-page");
}
const here = document.querySelector(".sidebar-tree .current-page > a");
if (here) {
  const list = document.querySelector(".sidebar-scroll");
  const below = here.getBoundingClientRect().top - list.getBoundingClientRect().top;
  here.ariaCurrent = "page";
  if (below > list.clientHeight * 0.75) {
    list.scrollBy({ top: below - list.clientHeight / 2, behavior: "instant" });
  }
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
document.querySelector("article").append(document.querySelector(".back-to-top")); // it was in none
