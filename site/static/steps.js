// Turn a recorded run, which is complete as HTML, into one step at a time.
for (const run of document.querySelectorAll(".steps")) {
  const frames = [...run.querySelectorAll(".frame")];
  const stops = [...run.querySelectorAll(".steps-track button")]; // a request, then its reply
  const [back, next] = run.querySelectorAll("[data-move]");
  const controls = run.querySelector(".steps-controls");
  const status = run.querySelector(".steps-status");
  let step = 0;

  const show = (wanted) => {
    step = Math.max(0, Math.min(wanted, stops.length - 1));
    const frame = frames[Math.floor(step / 2)];
    const replied = step % 2 === 1;
    for (const each of frames) each.hidden = each !== frame;
    frame.querySelector(".reply").hidden = !replied;
    frame.classList.toggle("replied", replied);
    const caption = frame.querySelector(replied ? ".reply .caption" : ".request .caption");
    status.replaceChildren(...caption.cloneNode(true).childNodes);
    stops.forEach((stop, index) => {
      stop.setAttribute("aria-current", index === step ? "step" : "false");
      stop.classList.toggle("ahead", index > step);
      stop.tabIndex = index === step ? 0 : -1;
    });
    // Not `disabled`, which would drop the keyboard's focus.
    back.setAttribute("aria-disabled", step === 0);
    next.setAttribute("aria-disabled", step === stops.length - 1);
  };

  stops.forEach((stop, index) => stop.addEventListener("click", () => show(index)));
  for (const button of [back, next]) {
    button.addEventListener("click", () => show(step + Number(button.dataset.move)));
  }
  run.tabIndex = -1; // a click on its text then keeps the focus inside, and the keys working
  run.addEventListener("keydown", (event) => {
    const keys = { ArrowLeft: step - 1, ArrowRight: step + 1, Home: 0, End: Infinity };
    // A presenter's clicker sends these two.
    if (document.fullscreenElement) Object.assign(keys, { PageUp: step - 1, PageDown: step + 1 });
    const to = keys[event.key];
    if (to === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(to);
    if (stops.includes(event.target)) stops[step].focus();
  });

  const fullScreen = run.querySelector(".full-screen");
  fullScreen.hidden = !document.fullscreenEnabled;
  fullScreen.addEventListener("click", () =>
    document.fullscreenElement ? document.exitFullscreen() : run.requestFullscreen(),
  );
  run.addEventListener("fullscreenchange", () => {
    fullScreen.textContent = document.fullscreenElement ? "Leave full screen" : "Full screen";
    next.focus();
  });

  for (const part of [controls, status, run.querySelector(".steps-foot")]) part.hidden = false;
  run.classList.add("live");
  show(0);
}
