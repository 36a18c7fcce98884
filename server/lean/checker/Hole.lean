import Compat

/-! Finds the holes of an elaborated command, and saves their goals. -/

namespace Amends
open Lean Elab Meta

/-- One goal, with all that is needed to run tactics on it later. -/
structure Goal where
  context : ContextInfo
  core : Core.State
  id : MVarId
  /-- Instances that were found for any goal of the hole. Finding them is most of a step's time. -/
  instances : IO.Ref SynthInstanceCache
  /-- The names by which local notations know the variables of their section. -/
  sectionIds : Array Name := #[]

def Goal.declaration (goal : Goal) : Name := goal.context.parentDecl?.getD `_amends

/-- Runs `action` in the goal's context. No two runs make the same name, so they can share a cache. -/
def Goal.within (goal : Goal) (action : MetaM α) : MetaM α := do
  let namePrefix := Name.num (.num `_amends (← IO.monoNanosNow)) (← IO.getTID).toNat
  setNGen { namePrefix }
  let known ← goal.instances.get
  modifyCache ({ · with synthInstance := known })
  try goal.id.withContext action
  finally
    let found := (← get).cache.synthInstance
    -- Lean empties its cache whenever the environment grows.
    unless found.isEmpty do goal.instances.set found

/-- Looks at the goal; whatever `action` changes is dropped. -/
def Goal.inspect (goal : Goal) (cancel : IO.CancelToken) (action : MetaM α) : IO α := do
  match ← runIn goal.context goal.core "" 0 cancel (goal.within action) with
  | .ok (value, _) => return value
  | .error error => throw (.userError (← error.toMessageData.toString))

/-- The variables and hypotheses that a user sees. -/
def visibleLocals : MetaM (Array LocalDecl) :=
  return (← getLCtx).decls.toArray.filterMap (·.filter (!·.isImplementationDetail))

/-- The name by which a proof can refer to a variable or a hypothesis. -/
def accessibleName? (declaration : LocalDecl) : MetaM (Option String) := do
  let name := declaration.userName
  let isVisible := (← getLCtx).findFromUserName? name |>.any (·.fvarId == declaration.fvarId)
  return if isVisible && !name.hasMacroScopes then some name.toString else none

/-- The types of the hypotheses and the target. -/
def goalTypes (id : MVarId) : MetaM (Array Expr) := do
  ((← visibleLocals).map (·.type) |>.push (← id.getType)).mapM instantiateMVars

/-- A theorem from higher up in the file. -/
structure Lemma where
  name : Name
  constants : Array Name
  isUnproved : Bool

structure Hole where
  /-- In the text that the command was elaborated from. -/
  span : Span
  isTactic : Bool
  /-- Several under `<;>` and `all_goals`; none if Lean never got this far. -/
  goals : Array Goal
  /-- The goals that sequences of steps have led to. -/
  reached : IO.Ref (Std.HashMap String (Array Goal))
  /-- Worked out when first asked for. -/
  lemmas : IO.Ref (Option (Array Lemma))

def isTacticHole (stx : Syntax) : Bool :=
  stx.isOfKind ``Parser.Tactic.tacticSorry || stx.isOfKind ``Parser.Tactic.tacticAdmit

def isHole (stx : Syntax) : Bool := isTacticHole stx || stx.isOfKind ``Parser.Term.sorry

/-- The holes as written. One inside a quotation belongs to a macro, not to a proof. -/
partial def writtenHoles (stx : Syntax) : Array Syntax :=
  if isHole stx then #[stx]
  else if stx.isQuot then #[]
  else if stx.isOfKind choiceKind then writtenHoles stx[0]
  else stx.getArgs.flatMap writtenHoles

/-- The places where Lean elaborated a hole, each with the context that it had there. -/
private partial def visits (context? : Option ContextInfo) (found : Array (ContextInfo × Info)) :
    InfoTree → Array (ContextInfo × Info)
  | .context inner tree => visits (inner.mergeIntoOuter? context?) found tree
  | .node info children => Id.run do
    if let (some context, .original ..) := (context?, info.stx.getHeadInfo) then
      if isHole info.stx && info matches .ofTacticInfo _ | .ofTermInfo _ then
        if let some env := children.findSome? recordedEnvironment? then
          return found.push ({ context with env }, info)
    return children.foldl (visits (info.updateContext? context?)) found
  | _ => found

private def goalOfTerm (context : ContextInfo) (info : TermInfo) : IO (Option Goal) := do
  let create : MetaM (MVarId × MetavarContext) := withLCtx info.lctx #[] do
    let declarations := info.lctx.decls.toList.filterMap id
    withLocalInstances declarations do
      let type ← info.expectedType?.getDM (inferType info.expr)
      return ((← mkFreshExprSyntheticOpaqueMVar type).mvarId!, ← getMCtx)
  let cancel ← IO.CancelToken.new
  let .ok ((id, mctx), core) ← runIn context (freshState context.env) "" 0 cancel create
    | return none
  return some { context := { context with mctx }, core, id, instances := ← IO.mkRef {} }

private def goalOf (context : ContextInfo) : Info → IO (Option Goal)
  | .ofTacticInfo info => info.goalsBefore.head?.mapM fun id => return {
    context := { context with mctx := info.mctxBefore }, core := freshState context.env, id,
    instances := ← IO.mkRef {} }
  | .ofTermInfo info => goalOfTerm context info
  | _ => return none

def findHoles (command : Syntax) (trees : PersistentArray InfoTree) (sectionIds : Array Name) :
    IO (Array Hole) := do
  let visited := trees.foldl (visits none) #[]
  (writtenHoles command).filterMapM fun stx => do
    let some span := Span.of? stx | return none
    let goals ← (visited.filter (Span.of? ·.2.stx == span)).filterMapM fun (context, info) =>
      return (← goalOf context info).map ({ · with sectionIds })
    return some { span, isTactic := isTacticHole stx, goals, reached := ← IO.mkRef {},
                  lemmas := ← IO.mkRef none }

/-- Whether the term at `span` is an argument of a function, where `by` needs parentheses. -/
def isArgument (command : Syntax) (span : Span) : Bool :=
  Option.isSome <| command.find? fun stx =>
    stx.isOfKind ``Parser.Term.app && stx[1].getArgs.any (Span.of? · == span)

end Amends
