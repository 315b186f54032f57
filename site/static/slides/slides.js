// Split each slide that is too tall for this computer's fonts, and then start reveal.js.

const PIECES = ".line, .message, tbody tr, li, .statement > span";
const BREAKS = [/^[$>] /, /^\[/]; // in a terminal: best before a prompt, or else before a label
const SLACK = 1.2; // how much more than an even share the first part may keep

function split(slide) {
  const body = slide.querySelector(".body");
  if (body.scrollWidth > body.clientWidth) body.classList.add("crowded"); // words may break
  const room = slide.querySelector(".room").clientHeight;
  const all = [...body.querySelectorAll(PIECES)];
  const pieces = [...all];
  if (body.offsetHeight <= room || pieces.length < 2) return;

  const share = body.offsetHeight / Math.ceil(body.offsetHeight / room);
  const rest = slide.cloneNode(true);
  do pieces.pop().remove();
  while (pieces.length > 1 && body.offsetHeight > Math.min(room, share * SLACK));

  const cuts = BREAKS.map((start) =>
    all.slice(0, pieces.length + 1).findLastIndex((piece) => start.test(piece.textContent)),
  );
  const cut = cuts.find((index) => index >= pieces.length / 3) ?? pieces.length;
  pieces.splice(cut).forEach((piece) => piece.remove());

  const copies = [...rest.querySelector(".body").querySelectorAll(PIECES)];
  copies.slice(0, pieces.length).forEach((piece) => piece.remove());
  rest.querySelector(".lead")?.remove();
  rest.classList.add("continued");
  slide.after(rest);
  split(rest);
}

document.querySelectorAll(".slides > section").forEach(split);

if (window.Reveal) {
  document.querySelector("main").classList.add("reveal");
  Reveal.on("pdf-ready", () => window.print());
  Reveal.initialize({
    width: 1280,
    height: 720,
    margin: 0,
    maxScale: 4,
    center: false,
    controls: false,
    hash: true,
    slideNumber: "c/t",
    transition: "none",
    scrollActivationWidth: null,
    pdfSeparateFragments: false,
    plugins: [RevealNotes],
  });
}
