// Keeping what is shown current: the journals' lengths are polled, and reads are repeated only
// when those have grown.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { store } from "../store";
import { ask, version, watch } from "./client";
import type { Args, Command, Data, Reply } from "./envelope";
import { signIn } from "./session";

const PULSE_MS = 500;
/** After a slow read, a refresh waits this many times as long, so that watching hogs no core. */
const REST_FACTOR = 4;
const SLOW_MS = 250;

export const connected = store(true);

export function usePulse(floor: string | undefined) {
  useEffect(() => {
    let last = "";
    let timer = 0;
    let stopped = false;
    const beat = async () => {
      if (!document.hidden) {
        const reply = await ask<number[]>("pulse", { floor });
        if (stopped) return;
        if (reply.error?.kind === "authentication") void signIn();
        connected.set(reply.error?.code !== "server_unreachable");
        const lengths = reply.ok ? reply.data.join() : "";
        if (reply.ok && lengths !== last) version.set(version.value + 1);
        last = lengths;
      }
      timer = setTimeout(beat, PULSE_MS);
    };
    timer = setTimeout(beat, PULSE_MS);
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [floor]);
}

interface Options {
  /** Read again whenever a journal grows. */
  live?: boolean;
  /** Go on showing the last reply while one for new arguments is on its way. */
  keep?: boolean;
  /** Read again when this changes. */
  again?: unknown;
}

/** A command's reply: undefined while it loads, or while `args` is null. */
export function useRead<C extends Command>(
  command: C,
  args: Args<C> | null,
  { live = true, keep = false, again }: Options = {},
): Reply<Data<C>> | undefined {
  const asked = args && JSON.stringify([command, args]);
  const [held, hold] = useState<{ asked: string; reply: Reply<Data<C>> }>();
  const wanted = useRef({ asked, args, busy: false, again: false, restsUntil: 0 }).current;
  Object.assign(wanted, { asked, args });

  useLayoutEffect(() => {
    // One read at a time, so that a busy floor or a dragged slider builds no queue.
    const read = async () => {
      wanted.again = true;
      if (wanted.busy) return;
      wanted.busy = true;
      while (wanted.again && wanted.asked && wanted.args) {
        wanted.again = false;
        const asked = wanted.asked;
        const began = performance.now();
        const reply = await watch(command, wanted.args);
        const took = performance.now() - began;
        wanted.restsUntil = took > SLOW_MS ? performance.now() + REST_FACTOR * took : 0;
        const blip = reply.error?.code === "server_unreachable";
        hold((last) => (blip && last?.asked === asked ? last : { asked, reply }));
      }
      wanted.busy = false;
    };
    let timer = 0;
    const refresh = () => {
      clearTimeout(timer);
      const rests = wanted.busy ? wanted.restsUntil > 0 : performance.now() < wanted.restsUntil;
      if (rests) timer = setTimeout(refresh, PULSE_MS);
      else void read();
    };
    void read();
    const stopListening = live ? version.listen(refresh) : undefined;
    return () => {
      stopListening?.();
      clearTimeout(timer);
    };
  }, [asked, live, again]);

  return asked && (keep || held?.asked === asked) ? held?.reply : undefined;
}

/** The payload, where there is one. */
export function dataOf<D>(reply: Reply<D> | undefined) {
  return reply?.ok ? reply.data : undefined;
}
