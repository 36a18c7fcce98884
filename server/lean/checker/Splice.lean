import Axioms

/-! Elaborates a text into which untrusted parts were spliced: layers 1 to 4 of the gate. -/

namespace Amends
open Lean Elab

/-- How far the text was from being accepted. -/
inductive Refusal where
  /-- It does not parse in place as just the hole's replacement. Another layout may. -/
  | layout (message : String)
  /-- It breaks a rule. -/
  | rejected (message : String)
  /-- Lean reports errors. -/
  | failed (message : String)
  deriving ToJson

abbrev GateM := ExceptT Refusal IO

inductive Purpose where
  /-- Text for the user's file. -/
  | final
  /-- Text to learn from: helpers may also be definitions, examples and queries. -/
  | scratch
  deriving BEq, FromJson

structure SpliceRequest where
  hole : Nat
  /-- The whole new text, and the key that later requests will know it by. -/
  text : String
  key : String
  /-- Where the helper lemmas are in the new text. They end where the declaration may begin. -/
  helpers : Span
  /-- Where the proof is in the new text; none if the hole is still there. -/
  proof : Option Span
  purpose : Purpose
  deriving FromJson

structure Spliced where
  document : Document
  helpers : Array Placed
  /-- The hole's command, if it was given a proof. -/
  command : Option Placed

private partial def isScratchCommand (stx : Syntax) : Bool :=
  if stx.isOfKind ``Parser.Command.in then isScratchCommand stx[0] && isScratchCommand stx[2]
  else stx.isOfKind ``Parser.Command.open ||
    (plainKeyword? stx).any ["theorem", "lemma", "example", "def", "abbrev"].contains

private def isQuery (stx : Syntax) : Bool :=
  [``Parser.Command.check, ``Parser.Command.print, ``Parser.Command.printAxioms,
    ``Parser.Command.synth].contains stx.getKind

private def vetHelper (request : SpliceRequest) (rules : Rules) (stx : Syntax) (span : Span) :
    GateM Unit := do
  unless request.helpers.contains span do throw (.rejected "a helper runs on into the declaration")
  let isFinal := request.purpose == .final
  let mut checked := span
  if (plainKeyword? stx).any ["theorem", "lemma"].contains then pure ()
  else if isFinal then throw (.rejected "a helper must be a plain theorem, without attributes")
  else if isQuery stx then checked := { span with start := span.start + 1 }
  else unless isScratchCommand stx do
    throw (.rejected "only `theorem`, `example`, `def`, `open`, `#check` and `#print` may be used")
  if let some objection := rules.objection? checked stx isFinal then throw (.rejected objection)

private def vetCommand (request : SpliceRequest) (rules : Rules) (old : Placed) (hole : Hole)
    (stx : Syntax) (parseErrors : Array Message) : GateM Bool := do
  let span := (Span.of? stx).getD default
  let isHelper := span.overlaps request.helpers
  let proof? := request.proof.filter span.overlaps
  -- The search for the hole never goes past it, so a command that does has swallowed it.
  let hasPassed := span.start ≥ (request.proof.getD request.helpers).stop
  if let some error := parseErrors[0]? then
    if isHelper || proof?.isSome || hasPassed then
      let line := (request.text.splitOn "\n").getD (error.pos.line - 1) ""
      throw (.layout s!"{← error.data.toString}, in this line:\n{line}")
  if isHelper then vetHelper request rules stx span
  else if let some proof := proof? then
    if let some objection := rules.objection? proof stx (request.purpose == .final) then
      throw (.rejected objection)
    unless replacesOnlyHole old.stx hole stx proof do
      throw (.layout "the proof changes how the text around the hole is read")
  else if hasPassed then throw (.layout "the text is not part of the declaration")
  return isHelper || proof?.isSome

/-- Some tactics run an action that they are given by name, so a helper may not define one. -/
private def vetDefinitions (request : SpliceRequest) (command? : Option Placed)
    (cancel : IO.CancelToken) : GateM Unit := do
  let some command := command?.filter (·.span.overlaps request.helpers) | return
  let env := command.after.env
  for (name, info) in constantsAdded command.before.env env do
    if !info.isTheorem && (← isActionType env info.type cancel) then
      throw (.rejected s!"`{displayName name}` is a program, and a proof may not run one")

def splice (workspace : Workspace) (old : Placed) (hole : Hole) (request : SpliceRequest)
    (rules : Rules) (cancel : IO.CancelToken) : GateM Spliced := do
  let document ← workspace.create request.key request.text (limit := request.helpers.start)
  let refusal ← IO.mkRef none
  let vet : Vet := fun stx parseErrors => do
    let vetting : GateM Bool := do
      vetDefinitions request (← document.commands.get).back? cancel
      vetCommand request rules old hole stx parseErrors
    match ← vetting.run with
    | .ok inspected => return inspected
    | .error reason => refusal.set (some reason); throw (.userError "refused")
  let span := ⟨request.helpers.start, (request.proof.getD request.helpers).stop⟩
  let commands ← match ← (workspace.commandsIn document span cancel vet).toBaseIO with
    | .ok commands => pure commands
    | .error error =>
      let some reason ← refusal.get | (throw error : IO _)
      throw reason
  vetDefinitions request commands.back? cancel
  let command := commands.find? fun command => request.proof.any command.span.overlaps
  if request.proof.isSome && command.isNone then throw (.layout "the text holds no proof")
  -- If this text was judged before, the rest of it may be elaborated already.
  let earlier ← (← workspace.find? request.key).filterM fun earlier =>
    return (← earlier.commands.get).size > (← document.commands.get).size
  workspace.keep (earlier.getD document)
  return { document, command, helpers := commands.filter (·.span.overlaps request.helpers) }

def Spliced.commands (spliced : Spliced) : Array Placed := spliced.helpers ++ spliced.command.toArray

/-- The tactic blocks in `stx`, outermost first, each as the places of its steps. -/
private partial def blocksIn (stx : Syntax) : Array (Array Span) :=
  let inner := stx.getArgs.flatMap blocksIn
  let steps (list : Syntax) := #[list.getSepArgs.filterMap Span.of?]
  if stx.isOfKind ``Parser.Tactic.tacticSeq1Indented then steps stx[0] ++ inner
  else if stx.isOfKind ``Parser.Tactic.tacticSeqBracketed then steps stx[1] ++ inner
  else inner

/-- The step that `error` is about, with the rest of its block; or the end of an unfinished block. -/
def brokenSteps? (command : Placed) (error : Note) : Option Json := do
  let blocks := (blocksIn command.stx).map (·.map command.locate)
  if error.data.hasTag (· == `Tactic.unsolvedGoals) then
    let block ← blocks.find? fun block => block.back?.any (·.stop == error.span.stop) &&
      block[0]!.start ≥ error.span.start
    let stop := (← block.back?).stop
    return json% { block: $(block[0]!.start), steps: $(Span.mk stop stop) }
  let isAt (step : Span) := step.contains ⟨error.span.start, error.span.start + 1⟩
  let block ← blocks.findRev? (·.any isAt)
  return json% {
    block: $(block[0]!.start), steps: $(Span.mk (← block.find? isAt).start (← block.back?).stop) }

end Amends
