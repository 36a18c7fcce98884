import { useLayoutEffect, useRef } from "preact/hooks";

import type { SearchState } from "../messages";
import type { SearchHit } from "../protocol";
import { mount, send } from "./host";
import { TextBox } from "./TextBox";

function Hit({ hit }: { hit: SearchHit }) {
  return (
    <li>
      <div class="name">
        <code>{hit.name}</code>
        <button
          class="link"
          aria-label={`Insert ${hit.name}`}
          onClick={() => send({ type: "insert", hit })}
        >
          Insert
        </button>
      </div>
      <code class="signature">{hit.signature}</code>
      {hit.doc && <p class="doc quiet">{hit.doc}</p>}
      <p class="module quiet">
        {hit.module} {hit.import && <span class="tag">adds an import</span>}{" "}
        {hit.has_sorry && <span class="tag">uses sorry</span>}
      </p>
    </li>
  );
}

function Search({ serial, query, isBusy, result, problem }: SearchState) {
  const field = useRef<HTMLTextAreaElement>(null);
  const filled = useRef("");
  useLayoutEffect(() => {
    if (field.current) field.current.value = filled.current = query;
    if (document.hasFocus()) field.current?.focus();
  }, [serial]);
  // The goal arrives with the results, and must not replace what was typed meanwhile.
  useLayoutEffect(() => {
    if (field.current?.value === filled.current) field.current.value = filled.current = query;
  }, [query]);
  useLayoutEffect(() => {
    addEventListener(
      "focus",
      () => document.activeElement === document.body && field.current?.focus(),
    );
  }, []);

  return (
    <>
      <header>
        <TextBox
          field={field}
          label="Query"
          placeholder="Name, pattern or words"
          button="Search"
          onSubmit={(query) => send({ type: "search", query })}
        />
      </header>
      <div class="scroll" key={serial} aria-busy={isBusy}>
        <div role="status" class="quiet">
          {serial === 0 && <p>An empty search takes the goal of the sorry at the cursor.</p>}
          {isBusy && <p>Searching…</p>}
          {problem && <p class="problem">{problem}</p>}
          {result?.results.length === 0 && <p>Nothing matches.</p>}
        </div>
        <ul class="hits" aria-label="Results">
          {result?.results.map((hit) => (
            <Hit hit={hit} />
          ))}
        </ul>
        {result?.advice && <p class="quiet">{result.advice}</p>}
      </div>
    </>
  );
}

mount((state: SearchState) => <Search {...state} />);
