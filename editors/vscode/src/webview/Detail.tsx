// A step or a note, opened on the whiteboard.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { isInterruptible } from "../nodes";
import type { Node, RepositoryItem } from "../protocol";
import { send } from "./host";
import { Code, Markdown } from "./Markdown";

function Card({
  title,
  tag,
  children,
}: {
  title: string;
  tag: string;
  children: ComponentChildren;
}) {
  const card = useRef<HTMLElement>(null);
  useLayoutEffect(() => card.current?.scrollIntoView({ block: "nearest" }), []);
  return (
    <section ref={card} class="card" aria-label={title}>
      <h3>
        {title}
        <span class="mark">{tag}</span>
        <button class="link" onClick={() => send({ type: "close" })}>
          Close
        </button>
      </h3>
      {children}
    </section>
  );
}

export function NodeDetail({ run, node }: { run: number; node: Node }) {
  const interrupt = () =>
    send({ type: "steer", run, command: { command: "interrupt", agent: node.id } });
  const isLiteral = node.kind === "tool" || node.kind === "step";
  return (
    <Card title={node.label} tag={node.state}>
      <div class="actions">
        {isInterruptible(node) && <button onClick={interrupt}>Interrupt</button>}
      </div>
      {node.input ? <Code text={node.input} /> : <p class="quiet">{node.summary}</p>}
      {node.reasoning && (
        <details>
          <summary>Reasoning</summary>
          <Markdown text={node.reasoning} />
        </details>
      )}
      {node.text && (isLiteral ? <Code text={node.text} /> : <Markdown text={node.text} />)}
    </Card>
  );
}

export function NoteDetail({ note }: { note: RepositoryItem }) {
  return (
    <Card title={note.name} tag="not checked">
      <Markdown text={note.text} />
    </Card>
  );
}
