import type { WhiteboardState } from "../messages";
import type { RunView } from "../protocol";
import { NodeDetail, NoteDetail } from "./Detail";
import { Draft } from "./Draft";
import { mount, send } from "./host";
import { Code, Markdown } from "./Markdown";
import { Part } from "./Part";
import { Hints, Steering } from "./Steering";

function Header({ run }: { run: RunView }) {
  // The box below stands for this one.
  const actions = run.actions.filter(({ command }) => command !== "amends.steer");
  const needsYou = ["approval", "ready", "resumable"].includes(run.phase);
  return (
    <header>
      <h2>
        <button class="link" title="Go to it in the editor" onClick={() => send({ type: "goTo" })}>
          {run.title}
        </button>
      </h2>
      <p class="status quiet">{run.status}</p>
      <div class="actions">
        {actions.map((action, index) => (
          <button
            key={action.title}
            class={needsYou && index === 0 ? "primary" : ""}
            onClick={() => send({ type: "act", action })}
          >
            {action.title}
          </button>
        ))}
      </div>
    </header>
  );
}

function Whiteboard({ run, sections, node, note }: WhiteboardState) {
  if (!run) return <p class="empty">A run's goal, plan and dead ends appear here.</p>;
  return (
    <>
      <Header run={run} />
      <div class="scroll" key={run.id} tabIndex={0}>
        {run.message && (
          <p class={run.phase === "failed" ? "message failed" : "message"}>{run.message}</p>
        )}
        {run.approval && (
          <section class="card approval" aria-label="Waiting for your approval">
            <h3>Waiting for your approval</h3>
            <p>{run.approval.summary}</p>
            <Code text={run.approval.plan} />
          </section>
        )}
        {node && <NodeDetail key={node.id} run={run.id} node={node} />}
        {note && <NoteDetail key={note.name} note={note} />}
        {run.draft ? (
          <Draft draft={run.draft} />
        ) : (
          sections.map(({ title, markdown, origin }) => (
            <Part title={title} origin={origin}>
              <Markdown text={markdown} />
            </Part>
          ))
        )}
      </div>
      <footer>
        {run.hints.length > 0 && <Hints run={run} />}
        {run.isSteerable && <Steering run={run} />}
      </footer>
    </>
  );
}

mount((state: WhiteboardState) => <Whiteboard {...state} />);
