// Small repairs for the keyboard and for narrow screens. Every page reads well without them.

// A keyboard can scroll a box only if it can focus it.
const scrollers = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});
document.querySelectorAll("article pre, .table-wrapper").forEach((box) => scrollers.observe(box));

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

// The theme's drawers open by hidden checkboxes. Let Enter open them, and Escape close them.
for (const toggle of document.querySelectorAll(".sidebar-toggle")) {
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target === toggle) toggle.click();
    if (event.key === "Escape" && toggle.checked) {
      toggle.click();
      toggle.focus();
    }
  });
}

// Give the theme's landmarks names, so that a screen reader can tell them apart.
document.querySelector(".sidebar-drawer").ariaLabel = "All pages";
document.querySelector(".toc-drawer").ariaLabel = "On this page";
