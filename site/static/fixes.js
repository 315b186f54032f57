// Find the rows of Troubleshooting and "Stuck?" whose phrases are in a pasted text.
// fixes.py writes FIXES, and search.py writes SECTIONS.
const findFixes = (() => {
  // A word's weight is about 1 for "not", 3 for "memory", and 6 for "KeyError" or one in no prose.
  const ENOUGH = 4.5; // a lone word that weighs less could be in any text
  const MOST = 3; // rows to show

  const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

  const tables = new Set(FIXES.map((fix) => `${fix.page}#${fix.section}`));
  const prose = Object.entries(SECTIONS).flatMap(([page, sections]) =>
    sections
      .filter(([id]) => !tables.has(`${page}#${id}`))
      .map(([, title, text]) => new Set(wordsOf(`${title} ${text}`))),
  );
  const weighWord = (word) => {
    if (/^\d+$/.test(word)) return 1; // it may be a line's number, or a port's
    const uses = /.error$/.test(word) ? 0 : prose.filter((section) => section.has(word)).length;
    return Math.log(prose.length / (1 + uses));
  };
  const weigh = (words) => sum(words.map(weighWord));

  // The longest run of a piece's words that the text has, and the last place where it stands.
  const longestRun = (piece, text) => {
    let best = { words: [] };
    for (let start = 0; start < text.length; start++) {
      for (let from = 0; from < piece.length; from++) {
        let length = 0;
        while (from + length < piece.length && piece[from + length] === text[start + length]) length++;
        if (length && length >= best.words.length) {
          best = { words: piece.slice(from, from + length), start, end: start + length };
        }
      }
    }
    return best;
  };

  // In a phrase, "..." stands for anything. Most of a phrase will do, or a query that is part of it.
  const matchPhrase = (phrase, text) => {
    const pieces = phrase.split("...").map(wordsOf);
    const runs = pieces.map((piece) => longestRun(piece, text)).filter((run) => run.words.length);
    const found = runs.flatMap((run) => run.words);
    const whole = found.length === pieces.flat().length;
    const longest = Math.max(0, ...runs.map((run) => run.words.length));
    if (!whole && longest < 3) return null;
    const weight = weigh(found);
    const share = weight / weigh(pieces.flat());
    const isQuery = longest === text.length;
    const fits = whole
      ? found.length > 1 || weight >= ENOUGH
      : weight >= 1.5 * ENOUGH && (share >= 0.6 || isQuery);
    return fits ? { phrase, runs, whole, score: weight * share } : null;
  };

  const matchRow = (fix, text) => {
    const matches = fix.phrases.map((phrase) => matchPhrase(phrase, text)).filter(Boolean);
    if (!matches.length) return null;
    const whole = matches.filter((match) => match.whole);
    const kept = whole.length ? whole : matches;
    const [best] = kept.sort((a, b) => b.score - a.score);
    return { fix, ...best, runs: kept.flatMap((match) => match.runs) };
  };

  const isBefore = (row, other) => row.runs.every((a) => other.runs.every((b) => a.end <= b.start));
  const isPartOf = (row, other) =>
    row.runs.every((a) =>
      other.runs.some((b) => b.start <= a.start && a.end <= b.end && b.words.length > a.words.length),
    );

  // `reading` is the address of the page where the search was made.
  return (query, reading) => {
    const text = wordsOf(query);
    let rows = FIXES.map((fix) => matchRow(fix, text)).filter(Boolean);
    if (rows.some((row) => row.whole)) rows = rows.filter((row) => row.whole);

    // "Not Found" says nothing once Troubleshooting has explained "command not found".
    const general = rows.filter((row) => !row.fix.module);
    rows = rows.filter((row) => !general.some((other) => isPartOf(row, other)));

    // One error has other causes in other lessons. A traceback's paths tell which this is.
    const modules = FIXES.map((fix) => fix.module).filter((slug) => slug && !slug.startsWith("00"));
    const named = (where) => modules.find((slug) => where.includes(slug));
    const module = named(query) ?? named(reading);
    for (const row of rows) {
      if (module && row.fix.module) row.score *= row.fix.module === module ? 1.5 : 0.2;
      // The cause comes last: in a traceback, and in an error that quotes a server's.
      if (rows.some((other) => isBefore(row, other))) row.score *= 0.6;
    }
    rows.sort((a, b) => b.score - a.score);
    return rows.slice(0, MOST);
  };
})();
