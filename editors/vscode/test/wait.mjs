import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for a loaded machine. Only a failing test waits it out. */
export const PATIENCE = Number(process.env.AMENDS_TEST_PATIENCE ?? 120) * 1000;

/** Repeats `attempt` until it gives something truthy without throwing. */
export async function until(what, attempt, patience = PATIENCE) {
  const deadline = Date.now() + patience;
  for (;;) {
    let cause;
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Never happened: ${what}`, { cause });
    await sleep(50);
  }
}
