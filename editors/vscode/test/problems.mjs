// Lean for the scenarios.

/** Automation proves it at once. */
export const easy = (name) => `theorem ${name} (a b : Nat) : a + b = b + a := by\n  sorry\n`;

/** The source of a pattern that matches `text`. */
export const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** `text` with a one-line proof in place of each hole that is a line of its own. */
export function proved(text) {
  return new RegExp(`^${text.split("\n  sorry").map(literal).join("\\n  (?!sorry)\\S.*")}$`);
}

export const SUM_TO = `def sumTo : Nat → Nat
  | 0 => 0
  | n + 1 => sumTo n + (n + 1)
`;

export const sums = (name) => `${SUM_TO}
theorem ${name} (n : Nat) :
    2 * sumTo n = n * (n + 1) ∧ n ≤ sumTo n := by
  sorry
`;

export const CLOSED_FORM = `theorem closed_form (n : Nat) : 2 * sumTo n = n * (n + 1) := by
  induction n <;> grind [sumTo]`;
export const AT_LEAST =
  "theorem at_least (n : Nat) : n ≤ sumTo n := by\n  cases n <;> simp [sumTo]";
export const FROM_LEMMAS = "exact ⟨closed_form n, at_least n⟩";
export const DIRECT = "induction n <;> grind [sumTo]";

/** Opens `NAME.lean` with a hole that only the model will try, and starts a run on it. */
export async function startSums({ ui, project }, name, start = () => ui.lens("Prove").click()) {
  project.setAutomation(false);
  await ui.create(`${name[0].toUpperCase()}${name.slice(1)}.lean`, sums(name));
  await start();
  await ui.row(name).waitFor();
}
