// The manual that the binary carries: its pages, their sections, and searching them.

export interface Section {
  page: string;
  heading: string;
  anchor: string;
  /** Markdown, the heading's line included. */
  text: string;
}

export interface Page {
  page: string;
  title: string;
  text: string;
  sections: Section[];
}

/** As GitHub makes them, so that the pages' own links work. */
export function anchorOf(heading: string) {
  return heading
    .toLowerCase()
    .replace(/[^\w\- ]/g, "")
    .replaceAll(" ", "-");
}

function pageOf([page, source]: [string, string]): Page {
  const text = source.replace(/<!--.*?-->/g, "");
  const sections: Section[] = [];
  let fenced = false;
  for (const line of text.split("\n")) {
    if (line.startsWith("```")) fenced = !fenced;
    const heading = fenced ? undefined : line.match(/^#{1,3} (.+)/)?.[1]?.replaceAll("`", "");
    if (heading) sections.push({ page, heading, anchor: anchorOf(heading), text: "" });
    const last = sections.at(-1);
    if (last) last.text += `${line}\n`;
  }
  return { page, title: sections[0]?.heading ?? page, text, sections };
}

let loaded: Page[] | undefined;

/** Undefined where the server does not answer. */
export async function manual() {
  loaded ??= await fetch("/manual.json")
    .then(async (response) => ((await response.json()) as [string, string][]).map(pageOf))
    .catch(() => undefined);
  return loaded;
}

/** The sections that hold every word, the best first. */
export function search(pages: Page[], query: string, limit: number) {
  const phrase = query.trim().toLowerCase();
  const terms = phrase.split(/\s+/);
  const scored = pages.flatMap(({ title, sections }) =>
    sections.flatMap(({ text, ...section }) => {
      const [heading, body] = [section.heading.toLowerCase(), text.toLowerCase()];
      if (!terms.every((term) => body.includes(term))) return [];
      const weight = (term: string) =>
        (heading.includes(term) ? 10 : 0) + Math.min(body.split(term).length, 5);
      const score = [...terms, phrase]
        .map(weight)
        .reduce((sum, one) => sum + one, heading === phrase ? 100 : 0);
      return [{ score, hit: { ...section, title, excerpt: excerpt(text, [phrase, ...terms]) } }];
    }),
  );
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ hit }) => hit);
}

function excerpt(markdown: string, terms: string[]) {
  const prose = markdown
    .replace(/^.*\n/, "")
    .replace(/]\([^)]*\)|-{3,}|[`|*[]/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const found = terms.map((term) => prose.toLowerCase().indexOf(term)).find((at) => at >= 0) ?? 0;
  const start = found > 60 ? prose.indexOf(" ", found - 60) : 0;
  return (
    (start > 0 ? "…" : "") +
    prose.slice(start, start + 200) +
    (prose.length > start + 200 ? "…" : "")
  );
}
