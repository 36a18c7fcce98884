import type { Drafted } from "../protocol";
import { Code, Markdown } from "./Markdown";
import { Part } from "./Part";

export function Draft({ draft }: { draft: Drafted }) {
  return (
    <>
      <div class="columns">
        <Part title="Your prose">
          <Markdown text={draft.prose} />
        </Part>
        <Part title="Lean statement">
          <Code text={draft.statement} />
        </Part>
        <Part title="Back-translation" origin="model">
          <Markdown text={draft.backTranslation} />
        </Part>
      </div>
      {draft.warnings.length > 0 && (
        <Part title="Warnings">
          <ul class="warnings">
            {draft.warnings.map((warning) => (
              <li>
                <Markdown text={warning} />
              </li>
            ))}
          </ul>
        </Part>
      )}
    </>
  );
}
