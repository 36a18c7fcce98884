import Policy

/-! What a proof takes on trust. -/

namespace Amends
open Lean

def Rules.allowsAxiom (rules : Rules) (name : Name) : Bool :=
  let name := privateToUserName name
  let isNative := name.components.contains `_native ||
    [`Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler].contains name
  rules.axioms.contains name.toString || rules.native && isNative

private instance : MonadEnv (StateM Environment) := ⟨get, modify⟩

def axiomsOf (env : Environment) (name : Name) : Array Name :=
  (collectAxioms (m := StateM Environment) name).run' env

/-- The declarations reachable from `start` that hold a `sorry` or are axioms beyond the rules. -/
def unprovedBehind (env : Environment) (rules : Rules) (start : Array Name) : Array Name := Id.run do
  let kernel := env.toKernelEnv
  let mut pending := start
  let mut seen : Std.HashSet Name := {``sorryAx}
  let mut found := #[]
  repeat
    let some name := pending.back? | break
    pending := pending.pop
    if seen.contains name then continue
    seen := seen.insert name
    let isImported := (env.getModuleIdxFor? name).isSome
    if isImported && (axiomsOf env name).all rules.allowsAxiom then continue
    match kernel.find? name with
    | none => pure ()
    -- A module hides the bodies of its declarations, which makes them look like axioms.
    | some (.axiomInfo _) => unless rules.allowsAxiom name do found := found.push name
    | some info =>
      let used := info.getUsedConstantsAsSet
      if used.contains ``sorryAx then found := found.push name
      pending := pending ++ used.toArray
  return found

/-- Like `unprovedBehind`, without what the statements already rest on. -/
def assumptions (env : Environment) (rules : Rules) (used : Array Name) (statements : Array Expr) :
    Array Name :=
  let found := unprovedBehind env rules used
  if found.isEmpty then found else
    let needed := unprovedBehind env rules (statements.flatMap (·.getUsedConstants))
    found.filter (!needed.contains ·)

/-- The declaration that a user knows `name` by: `foo` for `foo._proof_1`. -/
partial def displayName (name : Name) : String :=
  let name := privateToUserName name.eraseMacroScopes
  if name.components.getLast? == some `_example then "example"
  else if name.isInternal && !name.isAtomic then displayName name.getPrefix else name.toString

end Amends
