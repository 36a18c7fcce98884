import type { ComponentChildren } from "preact";

import type { Origin } from "../protocol";

const MARKS: Record<Origin, string> = { lean: "from Lean", model: "not checked", other: "" };

type Props = { title: string; origin?: Origin; children: ComponentChildren };

/** A titled part of the whiteboard, marked with who vouches for it. */
export function Part({ title, origin = "other", children }: Props) {
  return (
    <section class={`part ${origin}`} aria-label={title}>
      <h3>
        {title}
        {MARKS[origin] && <span class="mark">{MARKS[origin]}</span>}
      </h3>
      {children}
    </section>
  );
}
