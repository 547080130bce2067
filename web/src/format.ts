// How numbers and times are written. Times are UTC everywhere.

export type Amount = string | number | null | undefined;

export const NONE = "–";

function formatter(options: Intl.NumberFormatOptions) {
  const format = new Intl.NumberFormat("en-US", options);
  // Given as text, a decimal is formatted exactly.
  return (value: Amount) =>
    value == null ? NONE : format.format(value as number).replace("-", "−");
}

const twoPlaces = { minimumFractionDigits: 2, maximumFractionDigits: 2 };
const signDisplay = "exceptZero";

export const exact = formatter({ maximumFractionDigits: 8 });
export const rounded = formatter({ ...twoPlaces, signDisplay: "negative" });
export const signed = formatter({ ...twoPlaces, signDisplay });
export const brief = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const significant = formatter({ maximumSignificantDigits: 7 });
export const share = formatter({ style: "percent", minimumFractionDigits: 1 });
export const gain = formatter({ style: "percent", ...twoPlaces, signDisplay });

export function fraction(percent: number | null | undefined) {
  return percent == null ? null : percent / 100;
}

export function tone(value: Amount) {
  return Number(value) > 0 ? "up" : Number(value) < 0 ? "down" : undefined;
}

export function day(time: string) {
  return time.slice(0, 10);
}

export function minute(time: string | null | undefined) {
  return time ? time.slice(0, 16).replace("T", " ") : NONE;
}

/** Without the year, where a heading has it. */
export function shortMinute(time: string | null) {
  return time ? minute(time).slice(5) : NONE;
}

export function seconds(time: string) {
  return Date.parse(time) / 1000;
}

export function timeOf(seconds: number) {
  return new Date(Math.round(seconds) * 1000).toISOString().replace(".000", "");
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

export function lengthOf(interval: string) {
  return Number.parseInt(interval, 10) * (UNIT_SECONDS[interval.slice(-1)] ?? 60);
}

/** A name such as `stop_loss` as words. */
export function words(name: string) {
  return name.replaceAll("_", " ");
}

export function count(number: number, noun: string) {
  return `${exact(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** Any JSON value on one line. */
export function plain(value: unknown): string {
  if (Array.isArray(value)) return value.map(plain).join(", ");
  if (value === null || typeof value !== "object") return String(value ?? NONE);
  const pairs = Object.entries(value).map(([name, inner]) => `${words(name)} ${plain(inner)}`);
  return pairs.join(", ");
}

/** The number in an audit id such as `main:12`. */
export function entryOf(auditId: string) {
  return Number(auditId.split(":").at(-1));
}
