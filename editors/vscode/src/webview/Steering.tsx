import { useLayoutEffect, useRef } from "preact/hooks";

import type { Command, RunView } from "../protocol";
import { send } from "./host";
import { TextBox } from "./TextBox";

/** Half-written hints by run, kept while another run is shown. */
const unsent = new Map<number, string>();

export function Hints({ run }: { run: RunView }) {
  return (
    <ul class="hints" aria-label="Your hints">
      {run.hints.map(({ text, isRead }) => (
        <li>
          <span>{text}</span>
          <span class="tag">{isRead ? "read" : "queued"}</span>
        </li>
      ))}
    </ul>
  );
}

export function Steering({ run }: { run: RunView }) {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const box = field.current;
    if (!box) return;
    box.value = unsent.get(run.id) ?? "";
    return () => void unsent.set(run.id, box.value);
  }, [run.id]);

  const steer = (command: Command) => send({ type: "steer", run: run.id, command });
  const isPaused = run.phase === "paused";

  function hint(text: string) {
    if (text) steer({ command: "hint", text });
    if (field.current) field.current.value = "";
  }

  return (
    <>
      <TextBox
        field={field}
        label="Hint"
        placeholder="Give a hint; \alpha is α"
        button="Send"
        onSubmit={hint}
      />
      <div class="controls">
        <label title="Untick to approve each step">
          <input
            type="checkbox"
            checked={run.isAutonomous}
            onClick={(event) => {
              // The box follows the server, not the click.
              event.preventDefault();
              steer({ command: "autonomous", on: !run.isAutonomous });
            }}
          />
          Autonomous
        </label>
        <button class="link" onClick={() => steer({ command: isPaused ? "resume" : "pause" })}>
          {isPaused ? "Resume" : "Pause"}
        </button>
      </div>
    </>
  );
}
