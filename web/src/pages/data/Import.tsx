// Importing dropped files, one after another. Where one is refused, the person can say what the
// file does not, and go on.
import { useEffect, useRef, useState } from "preact/hooks";
import { act, ask } from "../../api/client";
import type { Args, Data, Reply } from "../../api/envelope";
import { count, minute, words } from "../../format";
import { href } from "../../router";
import { valuesOf } from "../../ui/Action";
import { Caveats, Check, Field, Loading, Trouble } from "../../ui/parts";

type Options = Omit<Args<"data import">, "path">;

interface Job {
  id: number;
  file: File;
  options: Options;
  reply?: Reply<Data<"data import">>;
}

const CHOICES = {
  market: ["perp", "spot"],
  kind: ["bars", "funding", "mark"],
};
/** Asked for only where the refusal names them. */
const RARE = [
  "interval",
  "timezone",
  "date_order",
  "decimal_mark",
  "columns",
  "series",
  "known_at",
];

async function importFile(file: File, options: Options): Promise<Reply<Data<"data import">>> {
  const sent = await ask<{ path: string }>(`upload/${encodeURIComponent(file.name)}`, file);
  return sent.ok ? act("data import", { ...options, path: sent.data.path }) : sent;
}

export function Import() {
  const [jobs, setJobs] = useState<Job[]>([]);
  const [hovering, setHovering] = useState(false);
  // The server keeps one dropped file at a time.
  const line = useRef({ queue: Promise.resolve(), count: 0 }).current;

  const start = (file: File, options: Options = {}, id = ++line.count) => {
    const put = (job: Job) =>
      setJobs((all) => [...all.filter((it) => it.id !== id), job].sort((a, b) => a.id - b.id));
    put({ id, file, options });
    line.queue = line.queue.then(async () =>
      put({ id, file, options, reply: await importFile(file, options) }),
    );
  };
  const take = (files: FileList | null | undefined) => {
    for (const file of files ?? []) start(file);
  };

  useEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent) => {
      event.preventDefault();
      setHovering(event.type === "dragover");
      if (event.type === "drop") take(event.dataTransfer?.files);
    };
    for (const name of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(name, onDrag, { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);

  return (
    <section class="panel" aria-label="Import">
      <label class={hovering ? "drop hovering" : "drop"}>
        <input
          type="file"
          multiple
          class="unseen"
          onChange={({ currentTarget: picker }) => {
            take(picker.files);
            picker.value = "";
          }}
        />
        <b>Drop files here, or choose them</b>
        <small>Bars, funding or marks, as CSV, JSON, Parquet or Feather, also zipped</small>
      </label>
      {jobs.map(({ id, file, options, reply }) => (
        <div key={id} class="job">
          <b>{file.name}</b> {!reply && <Loading what="Importing" />}
          {reply?.ok && <Imported of={reply.data} />}
          {reply?.error && <Trouble fault={reply.error} />}
          {reply?.error && (
            <Retry
              asked={reply.error.field_path}
              onSubmit={(more) => start(file, { ...options, ...more }, id)}
            />
          )}
          <Caveats reply={reply} />
        </div>
      ))}
    </section>
  );
}

function Imported({ of }: { of: Data<"data import"> }) {
  const { symbol, market } = of;
  return (
    <output>
      <span class="up">imported</span>{" "}
      {symbol && <a href={href(["data", "chart"], { symbol, market })}>{symbol}</a>} {market}{" "}
      {of.interval} {of.kind}: {count(of.rows, "row")}, {count(of.added, "new one")}, from{" "}
      {minute(of.first)} to {minute(of.last)}. <small>{of.notes?.join(" ")}</small>
    </output>
  );
}

function Retry({
  asked,
  onSubmit,
}: {
  asked: string | null;
  onSubmit: (options: Options) => void;
}) {
  return (
    <form
      class="fields"
      onSubmit={(event) => {
        event.preventDefault();
        const values = valuesOf(event.currentTarget);
        onSubmit({ ...values, replace: Boolean(values.replace) });
      }}
    >
      {["symbol", ...RARE.filter((name) => name === asked)].map((name) => (
        <Field key={name} label={words(name)}>
          <input name={name} placeholder="As the file says" />
        </Field>
      ))}
      {Object.entries(CHOICES).map(([name, options]) => (
        <Field key={name} label={name}>
          <select name={name}>
            <option value="">As the file says</option>
            {options.map((option) => (
              <option key={option}>{option}</option>
            ))}
          </select>
        </Field>
      ))}
      <Check name="replace">Replace rows that differ</Check>
      <button type="submit">Try again</button>
    </form>
  );
}
